/** Where the Pod has its projected token for workload identity. */
export const TOKEN_DIRECTORY = '/var/run/secrets/azure/tokens';
export const TOKEN_FILE = 'azure-identity-token';
