# One server on a volume, with Prometheus and Grafana. From the repository root:
#   deploy/make-credentials credentials [HOST...]
#   docker compose -f deploy/compose.yaml up -d
name: replan

services:
  replan:
    build: ..
    image: replan:0.1.0
    pull_policy: build
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      REPLAN_TLS_CERT: /etc/replan/tls.crt
      REPLAN_TLS_KEY: /etc/replan/tls.key
      REPLAN_TOKEN_FILE: /etc/replan/tokens
    ports:
      - "50051:50051"
      - "127.0.0.1:9464:9464"
    volumes:
      - store:/var/lib/replan
      - type: bind
        source: ../credentials/server
        target: /etc/replan
        read_only: true
        bind: {create_host_path: false}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports:
      - "127.0.0.1:9090:9090"
    volumes:
      - prometheus:/prometheus
      - ./compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./helm/replan/monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro

  grafana:
    image: grafana/grafana:12.1.1
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana-password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/dashboards/replan.json
    secrets: [grafana-password]
    ports:
      - "127.0.0.1:3000:3000"
    volumes:
      - grafana:/var/lib/grafana
      - ./compose/grafana-datasources.yml:/etc/grafana/provisioning/datasources/replan.yml:ro
      - ./compose/grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/replan.yml:ro
      - ./helm/replan/monitoring/dashboard.json:/etc/dashboards/replan.json:ro

secrets:
  grafana-password:
    file: ../credentials/grafana.password

volumes:
  store:
  prometheus:
  grafana:
