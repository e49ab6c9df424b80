image:
  # Where you pushed the image that the Dockerfile builds. No image is published.
  repository: replan
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# More than one needs PostgreSQL.
replicas: 1

# The volume for SQLite, used unless postgresql.url is set. It outlives the release.
persistence:
  size: 2Gi
  # The cluster's default if empty. Use block storage: SQLite is not safe on NFS.
  storageClass: ""

postgresql:
  # Such as postgresql://replan@db:5432/replan?sslmode=verify-full, with no password.
  url: ""
  # A Secret with the password under passwordKey.
  passwordSecret: ""
  passwordKey: password
  # A Secret with ca.crt, the authority of the database's certificate.
  caSecret: ""

# The server reloads these Secrets without a restart.
tls:
  enabled: true
  # With tls.crt and tls.key.
  secret: replan-credentials
  # With ca.crt. If set, clients need a certificate that it signed.
  clientCaSecret: ""
tokens:
  enabled: true
  # With `tokens`: lines of "read|drive|admin TOKEN".
  secret: replan-credentials
# Declares that a mesh provides what is disabled above, on both 50051 and 9464.
behindProxy: false

# Other flags of replan-server, such as `max-sessions: 5000`.
flags: {}

# The server runs a worker for each CPU of the limit or, without one, of the request.
# It caps search state at a quarter of the memory limit.
resources:
  requests:
    cpu: "1"
    memory: 1Gi
  limits:
    memory: 1Gi

# With PostgreSQL only. Replaces `replicas`.
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 6
  targetCpuPercent: 60

# With PostgreSQL only: a single replica cannot stay available during a drain.
disruptionBudget:
  enabled: true
  maxUnavailable: 1

# gRPC only. The viewer and the metrics stay inside the cluster, on NAME-http.
service:
  type: ClusterIP
  port: 50051
  annotations: {}

monitoring:
  # A ServiceMonitor and a PrometheusRule, for the Prometheus Operator.
  enabled: false
  # By which your Prometheus selects them.
  labels: {}
  # A ConfigMap that Grafana's sidecar finds by the label grafana_dashboard.
  dashboard: false

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
