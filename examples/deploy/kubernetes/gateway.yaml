# The runner holds the strategies' code, and no secret. The gateway holds the secrets, and runs no strategy's code.
apiVersion: apps/v1
kind: Deployment
metadata: {name: fracta-gateway, namespace: fracta}
spec:
  replicas: 1
  selector:
    matchLabels: {component: fracta-gateway}
  template:
    metadata:
      labels: {component: fracta-gateway}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: baked-in-strategies
          image: fracta:0.2.0
          command: [cp, -R, /opt/fracta/strategies/., /strategies/]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          resources:
            limits: {memory: 64Mi}
          volumeMounts:
            - {name: strategies, mountPath: /strategies}
      containers:
        - name: fracta-gateway
          image: fracta:0.2.0
          args: [service, gateway]
          envFrom:
            - secretRef: {name: fracta}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: http}, timeoutSeconds: 6}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: config, mountPath: /opt/fracta/fracta.yaml, subPath: fracta.yaml}
            - {name: socket, mountPath: /opt/fracta/.fracta}
            - {name: bindings, mountPath: /opt/fracta/strategies}
        - name: strategy-runner
          image: fracta:0.2.0
          args: [service, runner]
          livenessProbe:
            exec:
              command: [python, -c, "import socket; socket.socket(socket.AF_UNIX).connect('.fracta/runner.sock')"]
            initialDelaySeconds: 30
            timeoutSeconds: 5
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 3Gi}
          volumeMounts:
            - {name: config, mountPath: /opt/fracta/fracta.yaml, subPath: fracta.yaml}
            - {name: socket, mountPath: /opt/fracta/.fracta}
            - {name: strategies, mountPath: /opt/fracta/strategies}
      volumes:
        - {name: config, configMap: {name: fracta}}
        - {name: socket, emptyDir: {}}
        - {name: bindings, emptyDir: {}}
        - {name: strategies, persistentVolumeClaim: {claimName: fracta-strategies}}
---
apiVersion: v1
kind: Service
metadata: {name: fracta-gateway, namespace: fracta}
spec:
  selector: {component: fracta-gateway}
  ports:
    - {name: http, port: 8080, targetPort: http}
