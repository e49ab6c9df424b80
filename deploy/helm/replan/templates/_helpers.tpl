{{/* Leaves room for "-http" and for the hash that a StatefulSet puts in a label. */}}
{{- define "replan.name" -}}
{{- $name := contains "replan" .Release.Name | ternary .Release.Name (printf "%s-replan" .Release.Name) -}}
{{- $name | replace "." "-" | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "replan.selector" -}}
app.kubernetes.io/name: replan
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "replan.labels" -}}
{{ include "replan.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Refuses values that would give a server that is unsafe or cannot start. */}}
{{- define "replan.check" -}}
{{- with .Values }}
{{- if and (not .postgresql.url) (or (gt (int .replicas) 1) .autoscaling.enabled) }}
{{- fail "several replicas need postgresql.url: on SQLite, each would miss the others' closures" }}
{{- end }}
{{- if and .postgresql.url (not (regexMatch "^postgres(ql)?://" .postgresql.url)) }}
{{- fail "postgresql.url must start with postgresql://" }}
{{- end }}
{{- if regexMatch "://[^/@]*:[^/@]*@|[?&]password=" .postgresql.url }}
{{- fail "keep the password out of postgresql.url, which the pod shows: use postgresql.passwordSecret" }}
{{- end }}
{{- if and .tls.clientCaSecret (not .tls.enabled) }}
{{- fail "tls.clientCaSecret needs tls.enabled" }}
{{- end }}
{{- if not (or .behindProxy (and .tls.enabled (or .tokens.enabled .tls.clientCaSecret))) }}
{{- fail "the server needs TLS, with tokens or tls.clientCaSecret; set behindProxy if a mesh does that job" }}
{{- end }}
{{- if and .autoscaling.enabled (not (or (.resources.requests).cpu (.resources.limits).cpu)) }}
{{- fail "autoscaling needs resources.requests.cpu" }}
{{- end }}
{{- range $flag := list "listen" "http" "health" "store" }}
{{- if hasKey $.Values.flags $flag }}
{{- fail (printf "flags.%s is the chart's to set" $flag) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
