import { sha256 } from '@pentad/shared-runtime/data';
import { writeFiles, type Files } from '../files.ts';
import { run, scratchFolder } from '../run.ts';

const MANIFEST = 'application/vnd.oci.image.manifest.v1+json';

/** Pushes files as `oras push` would, a titled layer each, which the Cluster API Operator reads. Returns the digest. */
export async function pushArtifact(files: Files, reference: string): Promise<string> {
  const layout: Files = { 'oci-layout': JSON.stringify({ imageLayoutVersion: '1.0.0' }) };
  const store = (mediaType: string, contents: string | Buffer): { mediaType: string; digest: string; size: number } => {
    layout[`blobs/sha256/${sha256(contents)}`] = contents;
    return { mediaType, digest: `sha256:${sha256(contents)}`, size: Buffer.byteLength(contents) };
  };
  const manifest = store(
    MANIFEST,
    JSON.stringify({
      schemaVersion: 2,
      mediaType: MANIFEST,
      artifactType: 'application/vnd.pentad.clusterctl.v1',
      config: store('application/vnd.oci.empty.v1+json', '{}'),
      layers: Object.entries(files).map(([name, contents]) => ({
        ...store('application/vnd.oci.image.layer.v1.tar', contents),
        annotations: { 'org.opencontainers.image.title': name },
      })),
    }),
  );
  await using scratch = await scratchFolder();
  await writeFiles(scratch.path, {
    ...layout,
    'index.json': JSON.stringify({ schemaVersion: 2, manifests: [manifest] }),
  });
  await run('crane', ['push', scratch.path, reference]);
  return manifest.digest;
}
