image:
  # No image is published. Build one, push it, and name it here.
  repository: cacheward
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

# Export metrics, with no scheduler and no webhook.
exporterOnly: false

# Reject nodes where a cache worker would break its placement or nodeAffinity. Also routes workers.
enforcePlacement: false

# The node labels that say where a node is.
topology:
  rackLabel: topology.kubernetes.io/rack
  zoneLabel: topology.kubernetes.io/zone
  regionLabel: topology.kubernetes.io/region

logLevel: info

resources:
  requests: { cpu: 250m, memory: 320Mi }
  limits: { memory: 1Gi }

scheduler:
  # The name of the profile and of the lease. A second profile has the suffix -lean.
  name: cacheward
  image:
    repository: registry.k8s.io/kube-scheduler
    # Defaults to the cluster's version, without any vendor suffix.
    tag: ""
  # The scheduler caches every pod and node, so no one memory limit suits all clusters.
  resources:
    requests: { cpu: 250m, memory: 256Mi }

# Pods that use a Fluid dataset or ask for locality are always routed. These add more.
route:
  # The users of these volume systems: cstor, ndm, storageos, longhorn.
  volumes: []
  # Cache workers.
  workers: false
  # Every pod of these namespaces.
  namespaces: []

webhook:
  enabled: true
  # Left alone, as the system namespaces and the release's own are.
  skipNamespaces: []
  # For an API server that cannot reach Services: the full URL of /mutate.
  url: ""
  # Have cert-manager issue the certificate. Use this where Helm cannot read the cluster, as under Argo CD.
  certManager: false

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

prometheusRule:
  enabled: false
  labels: {}

dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may scrape. Empty means any.
  metricsFrom: []

# Empty creates a class just below the system ones.
priorityClassName: ""
podAnnotations: {}
nodeSelector: {}
tolerations: []
