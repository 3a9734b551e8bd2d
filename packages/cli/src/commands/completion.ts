import type { Command } from 'commander';

export const SHELLS = ['bash', 'zsh', 'fish'] as const;

/** A script that completes the commands and their flags. */
export function completionScript(program: Command, shell: (typeof SHELLS)[number]): string {
  const commands = program.commands.map((command) => ({
    name: command.name(),
    flags: [...command.options, ...program.options].flatMap(({ long }) => long ?? []),
  }));
  const names = commands.map(({ name }) => name).join(' ');
  if (shell === 'fish') {
    const flagLines = commands.map(
      ({ name, flags }) =>
        `complete -c pentad -n '__fish_seen_subcommand_from ${name}' ${flags.map((flag) => `-l ${flag.slice(2)}`).join(' ')}\n`,
    );
    return `complete -c pentad -f -n __fish_use_subcommand -a '${names}'\n${flagLines.join('')}`;
  }
  const cases = commands.map(({ name, flags }) => `    *" ${name} "*) words='${flags.join(' ')}' ;;\n`);
  return `${shell === 'zsh' ? 'autoload -U +X bashcompinit && bashcompinit\n' : ''}_pentad() {
  local words='${names}'
  case " \${COMP_WORDS[*]:0:COMP_CWORD} " in
${cases.join('')}  esac
  COMPREPLY=($(compgen -W "$words" -- "\${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _pentad pentad
`;
}
