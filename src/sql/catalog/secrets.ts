const SECRET_KEY =
  /password|passwd|secret|token|credential|api[-_.]?key|access[-_.]?key|service-key|auth-params|basic-auth|jaas\.config|http-headers|(keystore|private|account)[-_.]?key/i;
const MASK = "******";

// A group that is repeated for each character would overflow the stack on a long text.
const URL_PASSWORD = /(:\/\/[^/:@\s]*(?:(?<=\$\{env):\w+\}[^/:@\s]*)*(?<!\$\{env):)([^/\s]*)(?=@)/g;
const URL_PARAMETER = /([?&;](?:password|pwd|secret|token|sig|signature)=)([^&;\s']*(?:'+(?=\w)[^&;\s']*)*)/gi;
/** A key, quoted or not, and the string that it is given, which may lack its end. */
const QUOTED_VALUE = /(?<![\w.-])(([\w.-]+)['"`]?\s*=\s*')([^']*(?:''[^']*)*)/g;
const BARE_VALUE = /(\bSET\s+'?([\w.-]+)'?\s*=\s*)([^\s';]+)/gi;
/** A key that is given a value in a way that will not parse: `'key' 'value'`, `'key': 'value'` or `'key' = "value"`. */
const MISTYPED_KEY = /['"]([\w.-]+)(?=['"](?!\s*=\s*')\s*(?:['"]|[=:>]+\s*['"\w]))/g;

/** Such as `${env:KEY}`, `user:${env:KEY}`, or a JAAS line whose password is one. */
const ENDS_IN_REFERENCE = /(^|[\s:="'])\$\{env:\w+\}["';\s]*$|password\s*=\s*["']+\$\{env:\w+\}["']/i;
const INNER_SECRET = /(password|secret)\s*=(?!\s*["']*\$\{env:)/i;

/** A reference to an environment variable only says where the secret is. */
function isReference(secret: string): boolean {
  return ENDS_IN_REFERENCE.test(secret) && !INNER_SECRET.test(secret);
}

export const isSecretKey = (key: string): boolean => SECRET_KEY.test(key);

/** An option's value as it may be shown: hidden if the key suggests a secret, and without the password of any URL. */
export function maskedValue(key: string, value: string): string {
  const mask = (secret: string): string => (isReference(secret) ? secret : MASK);
  return SECRET_KEY.test(key) ? mask(value) : maskUrls(value, mask);
}

const stars = (secret: string): string => (isReference(secret) ? secret : secret.replace(/./gu, "*"));

/** Hides the same secrets in SQL text, which need not parse. With the default mask, every position is kept. */
export function maskSecrets(text: string, mask: (secret: string) => string = stars): string {
  const maskOption = (assignment: string, start: string, key: string, value: string): string =>
    SECRET_KEY.test(key) ? start + mask(value) : assignment;
  return maskUrls(text.replace(QUOTED_VALUE, maskOption).replace(BARE_VALUE, maskOption), mask);
}

/** Comments may hold a secret, and may also stand between a key and its value. */
export function holdsSecret(text: string): boolean {
  const withoutComments = text.replace(/('[^']*')|--.*|\/\*(?!\+)[^]*?\*\//g, "$1 ");
  if (Array.from(withoutComments.matchAll(MISTYPED_KEY)).some(([, key]) => SECRET_KEY.test(key))) return true;
  return maskSecrets(text) !== text || maskSecrets(withoutComments) !== withoutComments;
}

function maskUrls(text: string, mask: (secret: string) => string): string {
  const hide = (_: string, start: string, secret: string): string => start + mask(secret);
  return text.replace(URL_PASSWORD, hide).replace(URL_PARAMETER, hide);
}
