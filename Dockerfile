ARG BASE=python:3.13-slim

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
RUN python3 -m venv /opt/wingspan
# Dependencies first, so that a change to the code reuses their layer.
COPY requirements/serve.txt ./
RUN /opt/wingspan/bin/pip install --no-deps --requirement serve.txt
COPY pyproject.toml README.md ./
COPY app app
COPY wingspan wingspan
RUN /opt/wingspan/bin/pip install --no-deps . && /opt/wingspan/bin/pip check

FROM ${BASE}
RUN useradd --uid 10001 --user-group --no-create-home wingspan \
    && install -d -o wingspan -g wingspan /data
COPY --from=build /opt/wingspan /opt/wingspan
ENV PATH=/opt/wingspan/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    WINGSPAN_HOST=0.0.0.0 \
    WINGSPAN_PORT=8000 \
    WINGSPAN_STORE=/data
USER 10001:10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD ["python3", "-c", "import http.client, os; server = http.client.HTTPConnection('127.0.0.1', int(os.environ['WINGSPAN_PORT'])); server.request('GET', '/health'); raise SystemExit(server.getresponse().status != 200)"]
# No shell in between, so the stop signal reaches the server.
ENTRYPOINT ["wingspan"]
CMD ["serve"]
