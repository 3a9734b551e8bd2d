/** Completes the first word of a command, and the second of those that have two. */
export function completionOf(shell: string, titles: string[]): string {
  const words = [...new Set(titles.flatMap((title) => title.split(' ')))];
  const list = words.join(' ');
  const scripts = new Map([
    ['bash', `complete -o default -W '${list}' tfctl`],
    ['zsh', `#compdef tfctl\n_tfctl() { compadd ${list} || _files }\ncompdef _tfctl tfctl`],
    ['fish', `complete -c tfctl -a '${list}'`],
    [
      'powershell',
      `Register-ArgumentCompleter -Native -CommandName tfctl -ScriptBlock { param($word) '${words.join("','")}' -like "$word*" }`,
    ],
  ]);
  const script = scripts.get(shell);
  if (script === undefined) throw new Error(`"${shell}" is none of ${[...scripts.keys()].join(', ')}`);
  return script;
}
