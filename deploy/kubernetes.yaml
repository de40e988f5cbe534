# Replicas on one bucket. Set the image and the store, and make the Secret: see docs/deploy.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wingspan
spec:
  selector:
    matchLabels: {app: wingspan}
  template:
    metadata:
      labels: {app: wingspan}
    spec:
      # Kubernetes would otherwise set WINGSPAN_PORT=tcp://… after the Service's name.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: wingspan
          image: registry.example/wingspan:0.1.0
          ports:
            - {name: http, containerPort: 8000}
          env:
            - {name: WINGSPAN_STORE, value: "s3://your-bucket/wingspan"}
            # Running out of memory ends the whole container, so these must fit the resources below.
            - {name: WINGSPAN_MAX_BODY_BYTES, value: "134217728"}
            - {name: WINGSPAN_MAX_UNPACKED_BYTES, value: "268435456"}
            - {name: WINGSPAN_MAX_ROWS, value: "1000000"}
            - {name: WINGSPAN_MAX_SCORES, value: "10000000"}
            - {name: WINGSPAN_MAX_BASIS_CELLS, value: "50000000"}
            - {name: WINGSPAN_MAX_TEMPORARY_BYTES, value: "1073741824"}
            - {name: WINGSPAN_MAX_WAITING, value: "4"}
          envFrom:
            - secretRef: {name: wingspan}
          startupProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /ready, port: http}
            timeoutSeconds: 5
          lifecycle:
            preStop:  # keep answering until the Service has stopped sending
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 500m, memory: 1Gi, ephemeral-storage: 8Gi}
            limits: {memory: 5Gi, ephemeral-storage: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: wingspan
spec:
  selector: {app: wingspan}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: wingspan
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: wingspan}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
