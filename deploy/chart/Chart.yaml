apiVersion: v2
name: cacheward
description: A second scheduler that puts pods on the nodes that hold their data, and an exporter for those caches
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
