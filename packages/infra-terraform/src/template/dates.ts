// Sprig's dates. A time is the text that Go prints for one, and the local zone is UTC.
import { parseDuration } from '@pentad/shared-runtime/time';
import { asText, isNumber, onText, toNumber, type Functions } from './values.ts';

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');
const PRINTED = '2006-01-02 15:04:05.999 -0700 MST';
const ISO_DAY = '2006-01-02';
/** The parts of Go's reference time. */
const PART =
  /(January|Jan|Monday|Mon|MST|2006|0[1-6]|_2(?!006)|15|[1-5]|PM|pm|[Z-]07(?::?00)?|(?<=5)[.,](?:0+|9+)(?!\d))/;
const UNITS = Object.entries({ y: 31_536_000, mo: 2_592_000, d: 86_400, h: 3600, m: 60, s: 1 });

const two = (value: number): string => String(value).padStart(2, '0');

function zoneOf(ms: number, zone: string): { minutes: number; name: string } {
  if (['', 'Local', 'UTC'].includes(zone)) return { minutes: 0, name: 'UTC' };
  const nameAs = (timeZoneName: 'short' | 'longOffset'): string =>
    new Intl.DateTimeFormat('en-US', { timeZone: zone, timeZoneName }).formatToParts(ms).at(-1)?.value ?? '';
  return { minutes: minutesOf(nameAs('longOffset')), name: nameAs('short') };
}

function minutesOf(offset: string): number {
  const [, sign = '', hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(offset) ?? [];
  return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes));
}

function format(layout: string, ms: number, zone = ''): string {
  const { minutes, name } = zoneOf(ms, zone);
  const time = new Date(ms + minutes * 60_000);
  const [month, day, hour] = [time.getUTCMonth(), time.getUTCDate(), time.getUTCHours()];
  const numbers = [
    time.getUTCFullYear() % 100,
    month + 1,
    day,
    hour % 12 || 12,
    time.getUTCMinutes(),
    time.getUTCSeconds(),
  ];
  const words: Record<string, string | undefined> = {
    ...{ January: MONTHS[month], Jan: MONTHS[month]?.slice(0, 3), MST: name, _2: String(day).padStart(2) },
    ...{ Monday: DAYS[time.getUTCDay()], Mon: DAYS[time.getUTCDay()]?.slice(0, 3), 15: two(hour) },
    ...{ PM: hour < 12 ? 'AM' : 'PM', pm: hour < 12 ? 'am' : 'pm', 2006: time.toISOString().slice(0, 4) },
  };
  const fill = (part: string): string => {
    if (/^0?[1-6]$/.test(part)) return String(numbers[Number(part) % 6]).padStart(part.length, '0');
    if (/^[.,]/.test(part)) {
      const fraction =
        part.charAt(0) +
        time
          .toISOString()
          .slice(-4, -1)
          .padEnd(9, '0')
          .slice(0, part.length - 1);
      return part.endsWith('9') ? fraction.replace(/[.,]?0*$/, '') : fraction;
    }
    if (part.startsWith('Z') && minutes === 0) return 'Z';
    const size = Math.abs(minutes);
    const digits = part.slice(1).replace(/0[07]/g, (field) => two(field === '07' ? Math.floor(size / 60) : size % 60));
    return words[part] ?? (minutes < 0 ? '-' : '+') + digits;
  };
  return layout
    .split(PART)
    .map((part, index) => (index % 2 === 0 ? part : fill(part)))
    .join('');
}

function patternOf(part: string): string {
  if (/^[.,]/.test(part)) return '([.,]\\d+)?';
  if (/^[Z-]0/.test(part)) return '(Z|[+-]\\d\\d(?::?\\d\\d)?)';
  if (/^[a-z]/i.test(part)) return '([A-Za-z]+)';
  return part === '2006' ? '(\\d{4})' : ' ?(\\d\\d?)';
}

function parse(layout: string, text: string): number {
  const parts = layout.split(PART);
  const literal = (part: string): string => part.replace(/\W/g, '\\$&');
  const pattern = parts.map((part, index) => (index % 2 === 0 ? literal(part) : patternOf(part))).join('');
  const values = new RegExp(`^${pattern}$`).exec(text);
  if (!values) throw new Error('the text does not have that layout');
  const read = (name: RegExp): string | undefined =>
    values[(parts.findIndex((part, index) => index % 2 === 1 && name.test(part)) + 1) / 2 || NaN];
  const number = (name: RegExp, fallback = 0): number => Number(read(name)?.replace(',', '.') ?? fallback);
  const short = number(/^06$/);
  const monthName = read(/^Jan/) ?? 'Jan';
  const month = number(/^0?1$/, MONTHS.findIndex((each) => each.startsWith(monthName)) + 1);
  const hour = number(/^15$/, (number(/^0?3$/) % 12) + (read(/^pm$/i)?.toLowerCase() === 'pm' ? 12 : 0));
  const day = new Date(
    Date.UTC(number(/^2006$/, short + (short < 69 ? 2000 : 1900)), month - 1, number(/^[0_]?2$/, 1)),
  );
  if (day.getUTCMonth() !== month - 1) throw new Error('there is no such date');
  const minutes = hour * 60 + number(/^0?4$/) - minutesOf(read(/^[Z-]0/) ?? '');
  return day.getTime() + Math.round((minutes * 60 + number(/^0?5$/) + number(/^[.,]/)) * 1000);
}

const msOf = (time: unknown): number => (isNumber(time) ? toNumber(time) * 1000 : parse(PRINTED, asText(time)));

function duration(seconds: number): string {
  const size = Math.abs(seconds);
  const text = `${Math.floor(size / 3600)}h${Math.floor(size / 60) % 60}m${size % 60}s`.replace(/^0h(0m)?/, '');
  return seconds < 0 ? `-${text}` : text;
}

function durationRound(value: unknown): string {
  const text = asText(value);
  const seconds = Math.abs(text.includes(':') ? Date.now() - msOf(text) : parseDuration(text)) / 1000;
  const [unit, size] = UNITS.find(([, each]) => seconds > each) ?? ['s', Infinity];
  return `${Math.floor(seconds / size)}${unit}`;
}

export const DATES: Functions = {
  now: () => format(PRINTED, Date.now()),
  ago: (time) => duration(Math.round((Date.now() - msOf(time)) / 1000)),
  date: (layout, time) => format(asText(layout), msOf(time)),
  dateInZone: (layout, time, zone) => format(asText(layout), msOf(time), asText(zone)),
  htmlDate: (time) => format(ISO_DAY, msOf(time)),
  htmlDateInZone: (time, zone) => format(ISO_DAY, msOf(time), asText(zone)),
  toDate: onText((layout, text) => format(PRINTED, parse(layout, text))),
  dateModify: (change, time) => format(PRINTED, msOf(time) + parseDuration(asText(change))),
  unixEpoch: (time) => String(Math.floor(msOf(time) / 1000)),
  duration: (seconds) => duration(Math.trunc(toNumber(seconds))),
  durationRound,
};
