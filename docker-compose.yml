services:
  wingspan:
    build: .
    ports:
      # This machine alone. Set WINGSPAN_API_KEY before you publish it any wider.
      - "127.0.0.1:${WINGSPAN_PORT:-8000}:8000"
    environment:
      # With no key, these are the names under which it answers: yours, and other services'.
      WINGSPAN_OPEN_HOSTS: localhost,127.0.0.1,wingspan
      WINGSPAN_API_KEY: ${WINGSPAN_API_KEY:-}
      WINGSPAN_READ_KEY: ${WINGSPAN_READ_KEY:-}
      WINGSPAN_WORKERS: ${WINGSPAN_WORKERS:-}
      WINGSPAN_DEMO: ${WINGSPAN_DEMO:-}
    volumes:
      - models:/data
    init: true
    cap_drop: [ALL]
    restart: unless-stopped

volumes:
  models:
