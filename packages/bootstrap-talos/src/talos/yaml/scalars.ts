/** A scalar as it was written. What it means depends on the field that it lands in. */
export interface ScalarNode {
  kind: 'scalar';
  text: string;
  /** Neither quoted, a block, nor tagged as a string. */
  plain: boolean;
}

/**
 * Plain text that is written out again as it came: a number too large for a double, or a scalar such as `1.10` in a
 * field of unknown type. As a symbol it stays a leaf for every function that walks JSON.
 */
export type Verbatim = symbol;

const NULL = /^(?:|~|null|Null|NULL)$/;
const BOOLEAN = /^(?:true|True|TRUE|false|False|FALSE)$/;
const OLD_TRUE = /^(?:y|Y|yes|Yes|YES|on|On|ON)$/;
const OLD_FALSE = /^(?:n|N|no|No|NO|off|Off|OFF)$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const LONGEST_NUMBER = 100;

export function isNull({ text, plain }: ScalarNode): boolean {
  return plain && NULL.test(text);
}

/** What Go's decoder makes of a scalar when no field type guides it: `010` is 8, but `yes` is text. */
export function resolveScalar(node: ScalarNode): string | number | boolean | null | Verbatim {
  const { text, plain } = node;
  if (!plain) return text;
  if (isNull(node)) return null;
  if (BOOLEAN.test(text)) return text.toLowerCase() === 'true';
  if (NOT_FINITE.test(text)) return Symbol(text);
  if (!/^[-+.\d]/.test(text) || text.length > LONGEST_NUMBER) return text;
  const digits = text.replaceAll('_', '');
  const [, sign, magnitude] = INTEGER.exec(digits) ?? [];
  if (magnitude === undefined) return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text;
  const value = BigInt(magnitude.replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1n : 1n);
  return Number.isSafeInteger(Number(value)) ? Number(value) : Symbol(String(value));
}

/** In a boolean field Go also takes YAML 1.1's words, even quoted ones. */
export function resolveBoolean(node: ScalarNode): boolean | undefined {
  if (OLD_TRUE.test(node.text)) return true;
  if (OLD_FALSE.test(node.text)) return false;
  const value = resolveScalar(node);
  return typeof value === 'boolean' ? value : undefined;
}

/** Whether some YAML decoder could read this text, unquoted, as anything but a string. */
export function looksTyped(text: string): boolean {
  return (
    [NULL, BOOLEAN, OLD_TRUE, OLD_FALSE, NOT_FINITE].some((pattern) => pattern.test(text)) ||
    /^(?:[-+.\d][-+\d_:a-fox]*(?:\.[-+\d_e]*)?$|\d{4}-\d\d?-\d)/i.test(text)
  );
}
