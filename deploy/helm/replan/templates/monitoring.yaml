{{- $name := include "replan.name" . }}
{{- $labels := merge (include "replan.labels" . | fromYaml) .Values.monitoring.labels }}
{{- if .Values.monitoring.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "replan.selector" . | nindent 6 }}
  endpoints:
    - {port: http, interval: 15s}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  {{- /* The operator names the job after the Service. */}}
  {{- $release := printf `job="%s-http",namespace="%s"` $name .Release.Namespace }}
  {{- .Files.Get "monitoring/alerts.yml" | replace `job="replan"` $release | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  labels:
    {{- include "replan.labels" . | nindent 4 }}
    grafana_dashboard: "1"
data:
  replan.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
