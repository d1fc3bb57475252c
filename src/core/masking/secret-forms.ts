import { stripVTControlCharacters } from "node:util";

/** A fragment shorter than this is more likely to be ordinary text than a leak. */
const LEAST_FRAGMENT_LENGTH = 8;
/** No server takes a longer one. */
const LONGEST_URL = 65_536;

/** The spellings in which a secret is likely to be printed. Escapes need none: the masker undoes them in the text. */
export function formsOf(secret: string): string[] {
  const whole = [...new Set([secret, secret.trim(), secret.normalize(), stripVTControlCharacters(secret)])];
  const fragments = [
    ...whole.flatMap(linesOf),
    // The engines print a JSON string as a structure, value by value.
    ...valuesInJson(secret).flatMap(linesOf),
    ...whole.flatMap(base64Forms),
  ];
  return [...whole, ...whole.flatMap(urlForms), ...fragments.filter((text) => text.length >= LEAST_FRAGMENT_LENGTH)];
}

/** Those that are too short to be among its forms. */
export function shortLinesOf(secret: string): string[] {
  return linesOf(secret).filter((line) => line.length < LEAST_FRAGMENT_LENGTH && /[\p{L}\p{N}]/u.test(line));
}

function linesOf(text: string): string[] {
  return text.split(/[\r\n]+/).map((line) => line.trim());
}

export function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** The strings and numbers inside a text that is a JSON object or list. */
export function valuesInJson(text: string): string[] {
  if (!/^\s*[[{]/.test(text)) return [];
  try {
    JSON.parse(text);
  } catch {
    return [];
  }
  return leaves(text);
}

/** Read from the text, which keeps large integers exact and copes with any depth. Keys are not values, but can hold one. */
export function leaves(json: string, keys?: "with keys"): string[] {
  const found: string[] = [];
  for (let at = 0; at < json.length; at++) {
    const start = at;
    if (json[at] === '"') {
      for (at++; at < json.length && json[at] !== '"'; at++) if (json[at] === "\\") at++;
      if (keys || !/^\s*:/.test(json.slice(at + 1, at + 9))) found.push(unquote(json.slice(start, at + 1)));
    } else if (/[-\d]/.test(json[at] ?? "")) {
      while (/[-+.\deE]/.test(json[at + 1] ?? "")) at++;
      found.push(json.slice(start, at + 1));
    }
  }
  return found;
}

/** Outputs come from a runner, so they may not be JSON at all. */
function unquote(literal: string): string {
  try {
    return String(JSON.parse(literal));
  } catch {
    return literal;
  }
}

/** The engines print a long number rounded, or with an exponent. */
export function numberForms(text: string): string[] {
  if (!/^-?\d{1,99}(\.\d{1,99})?([eE][-+]?\d{1,2})?$/.test(text) || text.length < LEAST_FRAGMENT_LENGTH) return [];
  const number = Number(text);
  const withExponent = [number.toExponential(), number.toExponential(9).replace(/\.?0*e/, "e")];
  return [
    number.toLocaleString("en-US", { useGrouping: false, maximumSignificantDigits: 21 }),
    ...withExponent.map((form) => form.replace(/(?<=e[-+])(?=\d$)/, "0")),
  ].filter((form) => form.length >= LEAST_FRAGMENT_LENGTH);
}

function urlForms(text: string): string[] {
  if (text.length > LONGEST_URL) return [];
  // The round trip replaces lone surrogates, on which the encoder would throw.
  const url = encodeURIComponent(Buffer.from(text).toString());
  const strictUrl = url.replaceAll(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
  return [url, strictUrl, strictUrl.replaceAll("%20", "+")];
}

/** Inside longer encoded text (`user:secret`) a secret starts at one of three offsets, and shares its edge characters. */
function base64Forms(text: string): string[] {
  const bytes = Buffer.from(text);
  const alone = bytes.toString("base64");
  const inside = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString("base64")
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  const wrapped = [64, 76].flatMap((width) => alone.match(new RegExp(`.{1,${width}}`, "g")) ?? []);
  const urlSafe = text.length > LONGEST_URL ? [] : inside.map((form) => form.replaceAll("+", "-").replaceAll("/", "_"));
  return [alone, ...inside, ...wrapped, ...urlSafe];
}
