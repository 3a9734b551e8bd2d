import { randomBytes, randomInt, randomUUID } from 'node:crypto';
import { checkedLength, ITEM_LENGTH, onText, toNumber, type Functions, type TemplateFunction } from './values.ts';

const PRINTABLE = Array.from({ length: 95 }, (_item, index) => String.fromCharCode(32 + index));

function textOf(pattern: RegExp): TemplateFunction {
  const alphabet = PRINTABLE.filter((character) => pattern.test(character));
  return (length) => {
    checkedLength(toNumber(length) * ITEM_LENGTH);
    return Array.from({ length: toNumber(length) }, () => alphabet[randomInt(alphabet.length)]).join('');
  };
}

function shuffle(text: string): string {
  const drawn = Array.from(text, (character) => ({ character, place: Math.random() }));
  return drawn
    .sort((a, b) => a.place - b.place)
    .map(({ character }) => character)
    .join('');
}

/** Sprig's functions that give another result on each pass. */
export const RANDOM: Functions = {
  randAlpha: textOf(/[a-z]/i),
  randAlphaNum: textOf(/[a-z\d]/i),
  randNumeric: textOf(/\d/),
  randAscii: textOf(/./),
  randBytes: (length) => randomBytes(checkedLength(toNumber(length))).toString('base64'),
  randInt: (min, max) => randomInt(toNumber(min), toNumber(max)),
  shuffle: onText(shuffle),
  uuidv4: () => randomUUID(),
};
