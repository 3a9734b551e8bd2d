// Loaded at the first sign-in. Importing the package itself on demand would bundle all of its other credentials too.
export {
  ClientCertificateCredential,
  ClientSecretCredential,
  ManagedIdentityCredential,
  WorkloadIdentityCredential,
} from '@azure/identity';
