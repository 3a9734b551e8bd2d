// CommonJS, because nx loads it with `require`.
const { default: NpmVersionActions, afterAllProjectsVersioned } = require('@nx/js/src/release/version-actions');

/** Gives a provider's chart the new version in the same commit as its package.json. */
class VersionActions extends NpmVersionActions {
  async updateProjectVersion(tree, version) {
    const messages = await super.updateProjectVersion(tree, version);
    // nx writes the version's entry at the top, and what was unreleased then stands under it.
    const changelog = `${this.projectGraphNode.data.root}/CHANGELOG.md`;
    if (tree.exists(changelog)) {
      tree.write(changelog, tree.read(changelog, 'utf8').replace(/^(# Changelog\n+)?## Unreleased\n+/, ''));
    }
    const chart = `charts/${this.projectGraphNode.name}/Chart.yaml`;
    if (!tree.exists(chart)) return messages;
    const text = tree
      .read(chart, 'utf8')
      .replace(/^version: .*/m, `version: ${version}`)
      .replace(/^appVersion: .*/m, `appVersion: v${version}`);
    tree.write(chart, text);
    return [...messages, `New version ${version} written to ${chart}`];
  }
}

module.exports = { __esModule: true, default: VersionActions, afterAllProjectsVersioned };
