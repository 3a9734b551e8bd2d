rancherKubeconfigSecret:
  description: A Secret whose key `value` is the kubeconfig of Rancher's cluster, if that is another.
  type: string
  default: ''
insecureSkipVerify:
  description: Download import manifests without verifying Rancher's certificate.
  type: boolean
  default: false
  flag: insecure-skip-verify
concurrency:
  description: How many clusters' records are written at once.
  type: integer
  minimum: 1
  default: 1
  flag: concurrency
