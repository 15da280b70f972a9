/** The words of `allow_host` that stand for a public registry's hosts, and for those that it redirects to. */
export const hostPresets: ReadonlyMap<string, string[]> = new Map([
  ["npm", ["registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"]],
  ["pypi", ["pypi.org", "files.pythonhosted.org"]],
  ["crates", ["crates.io", "index.crates.io", "static.crates.io"]],
  ["go", ["proxy.golang.org", "sum.golang.org"]],
  [
    "maven",
    [
      ...["repo.maven.apache.org", "repo1.maven.org"],
      ...["plugins.gradle.org", "plugins-artifacts.gradle.org", "services.gradle.org"],
    ],
  ],
  ["github", ["github.com", "api.github.com", "codeload.github.com", "*.githubusercontent.com"]],
]);
