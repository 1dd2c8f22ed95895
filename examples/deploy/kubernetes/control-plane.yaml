apiVersion: apps/v1
kind: Deployment
metadata: {name: fracta-control-plane, namespace: fracta}
spec:
  replicas: 1
  selector:
    matchLabels: {component: fracta-control-plane}
  template:
    metadata:
      labels: {component: fracta-control-plane}
    spec:
      serviceAccountName: fracta-control-plane
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: control-plane
          image: fracta:0.2.0
          args: [service, control-plane]
          envFrom:
            - secretRef: {name: fracta}
          ports:
            - {name: http, containerPort: 9090}
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: http}, timeoutSeconds: 6}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: config, mountPath: /opt/fracta/fracta.yaml, subPath: fracta.yaml}
            - {name: workspaces, mountPath: /opt/fracta/.worktrees}
      volumes:
        - {name: config, configMap: {name: fracta}}
        - {name: workspaces, persistentVolumeClaim: {claimName: fracta-workspaces}}
---
apiVersion: v1
kind: Service
metadata: {name: fracta-control-plane, namespace: fracta}
spec:
  selector: {component: fracta-control-plane}
  ports:
    - {name: http, port: 9090, targetPort: http}
