{{/* The Secrets' keys that become files in /etc/replan, with the variable that names each. */}}
{{- define "replan.secretFiles" -}}
{{- with .Values }}
{{- if .tls.enabled }}
- {variable: REPLAN_TLS_CERT, file: tls.crt, secret: {{ quote .tls.secret }}, key: tls.crt}
- {variable: REPLAN_TLS_KEY, file: tls.key, secret: {{ quote .tls.secret }}, key: tls.key}
{{- end }}
{{- with .tls.clientCaSecret }}
- {variable: REPLAN_TLS_CLIENT_CA, file: client-ca.crt, secret: {{ quote . }}, key: ca.crt}
{{- end }}
{{- if .tokens.enabled }}
- {variable: REPLAN_TOKEN_FILE, file: tokens, secret: {{ quote .tokens.secret }}, key: tokens}
{{- end }}
{{- with .postgresql.passwordSecret }}
- variable: REPLAN_STORE_PASSWORD_FILE
  file: store-password
  secret: {{ quote . }}
  key: {{ quote $.Values.postgresql.passwordKey }}
{{- end }}
{{- with .postgresql.caSecret }}
- {variable: PGSSLROOTCERT, file: store-ca.crt, secret: {{ quote . }}, key: ca.crt}
{{- end }}
{{- end }}
{{- end }}

{{- define "replan.pod" -}}
{{- $files := include "replan.secretFiles" . | fromYamlArray -}}
metadata:
  labels:
    {{- merge (include "replan.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 4 }}
  {{- with .Values.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  automountServiceAccountToken: false
  # Their variables would start with REPLAN_, as the server's settings do.
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  {{- with .Values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  containers:
    - name: server
      image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args:
        # The kubelet's gRPC probes do not use TLS, so they have a port of their own.
        - --health=0.0.0.0:50052
        {{- if .Values.behindProxy }}
        - --behind-proxy
        {{- end }}
        {{- range $flag, $value := .Values.flags }}
        {{- /* toJson keeps a million from becoming 1e+06. */}}
        - {{ printf "--%s=%s" $flag (kindIs "string" $value | ternary $value (toJson $value)) | quote }}
        {{- end }}
      env:
        - name: REPLAN_WORKERS
          valueFrom:
            resourceFieldRef:
              resource: {{ if and (.Values.resources.requests).cpu (not (.Values.resources.limits).cpu) }}requests.cpu{{ else }}limits.cpu{{ end }}
        {{- with .Values.postgresql.url }}
        - {name: REPLAN_STORE, value: {{ quote . }}}
        {{- end }}
        {{- range $files }}
        - {name: {{ .variable }}, value: /etc/replan/{{ .file }}}
        {{- end }}
      ports:
        - {name: grpc, containerPort: 50051}
        - {name: http, containerPort: 9464}
        - {name: health, containerPort: 50052}
      # The ports open once the store is loaded.
      startupProbe:
        grpc: {port: 50052, service: liveness}
        periodSeconds: 2
        timeoutSeconds: 2
        failureThreshold: 300
      # Passes while the store is unreachable, since a restart would not help.
      livenessProbe:
        grpc: {port: 50052, service: liveness}
        timeoutSeconds: 5
      # Passes while the store only rejects writes, since reads still work.
      readinessProbe:
        grpc: {port: 50052}
        periodSeconds: 2
        timeoutSeconds: 2
        failureThreshold: 2
      {{- if .Values.postgresql.url }}
      lifecycle:
        # Lets the Service drop this pod before its clients reconnect.
        preStop:
          exec: {command: [sleep, "5"]}
      {{- end }}
      resources: {{- toYaml .Values.resources | nindent 8 }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: secrets, mountPath: /etc/replan, readOnly: true}
        {{- if not .Values.postgresql.url }}
        - {name: store, mountPath: /var/lib/replan}
        {{- end }}
  volumes:
    - name: secrets
      projected:
        defaultMode: 0440
        sources:
          {{- range $files }}
          - secret:
              name: {{ quote .secret }}
              items: [{key: {{ quote .key }}, path: {{ .file }}}]
          {{- end }}
  {{- if .Values.postgresql.url }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "replan.selector" . | nindent 10 }}
  {{- end }}
  {{- range $key, $value := pick .Values "nodeSelector" "tolerations" "affinity" }}
  {{- with $value }}
  {{ $key }}: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- end }}
{{- end }}
