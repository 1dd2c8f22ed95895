# The variables come from a Secret named fracta, which you create: see docs/platform/deployment.md.
apiVersion: v1
kind: ConfigMap
metadata: {name: fracta, namespace: fracta}
data:
  fracta.yaml: |
    gateway:
      listen: 0.0.0.0:8080
      url: http://fracta-gateway:8080
    control_plane_api:
      listen: 0.0.0.0:9090
      url: http://fracta-control-plane:9090
    runtime:
      backend: kubernetes
      kubernetes:
        image: fracta:0.2.0
        pvc: fracta-workspaces
        resources:
          requests: {cpu: 250m, memory: 512Mi}
          limits: {memory: 2Gi}
      state:
        driver: postgres
        postgres:
          dsn: ${POSTGRES_DSN}
    connections:
      falkordb:
        url: ${FALKORDB_URL}
    strategy:
      # In the gateway's container, this folder holds only bindings, which override the runner's.
      bindings_dir: strategies
      gateway_access: true
      executor: celery
      broker_url: ${BROKER_URL}
      pool_size: 2
