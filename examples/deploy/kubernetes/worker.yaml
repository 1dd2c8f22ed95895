apiVersion: apps/v1
kind: Deployment
metadata: {name: fracta-worker, namespace: fracta}
spec:
  replicas: 2
  selector:
    matchLabels: {component: fracta-worker}
  template:
    metadata:
      labels: {component: fracta-worker}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 310  # lets the runs under way finish
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: fracta:0.2.0
          args: [service, worker]
          env:
            - {name: BROKER_URL, valueFrom: {secretKeyRef: {name: fracta, key: BROKER_URL}}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 3Gi}  # pool_size runs of 1.2 GB each, and the worker
          volumeMounts:
            - {name: config, mountPath: /opt/fracta/fracta.yaml, subPath: fracta.yaml}
      volumes:
        - {name: config, configMap: {name: fracta}}
