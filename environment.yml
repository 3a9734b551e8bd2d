# The programs that development needs. `npm test` and its siblings install them by themselves: see docs/development.md.
# A comment names the commands of a package whose own name is not its one command.
name: pentad
channels:
  - conda-forge
dependencies:
  - nodejs=24.16.0 # node
  - kubernetes-server=1.34.3 # kube-apiserver, kube-controller-manager
  - kubernetes-client=1.34.3 # kubectl
  - etcd=3.4.16
  - opentofu=1.11.5 # tofu
  - terraform-provider-archive=2.8.0 # none
  - terraform-provider-external=2.4.0 # none
  - terraform-provider-local=2.9.0 # none
  - terraform-provider-null=3.3.0 # none
  - terraform-provider-random=3.9.0 # none
  - talosctl=1.12.6
  - kubernetes-helm=4.2.0 # helm
  - crane=0.21.6
  - flux=2.8.8
  - actionlint=1.7.12
  - runc=1.4.1
