const SECRET_KEY =
  /password|passwd|secret|token|credential|api[-_.]?key|access[-_.]?key|service-key|auth-params|basic-auth|jaas\.config|http-headers|(keystore|private|account)[-_.]?key/i;
const MASK = "******";

const URL_PASSWORD = /(:\/\/[^/:@\s]*:)([^/\s]*)(?=@)/g;
const URL_PARAMETER = /([?&;](?:password|pwd|secret|token|sig|signature)=)((?:[^&;\s']|'+(?=\w))*)/gi;
/** A key, quoted or not, and the string that it is given, which may lack its end. */
const QUOTED_VALUE = /(?<![\w.-])(([\w.-]+)['"`]?\s*=\s*')([^']*(?:''[^']*)*)/g;
const BARE_VALUE = /(\bSET\s+'?([\w.-]+)'?\s*=\s*)([^\s';]+)/gi;

/** An option's value as it may be shown: hidden if the key suggests a secret, and without the password of any URL. */
export function maskedValue(key: string, value: string): string {
  return SECRET_KEY.test(key) ? MASK : maskUrls(value, () => MASK);
}

const stars = (secret: string): string => secret.replace(/./gu, "*");

/** Hides the same secrets in SQL text, which need not parse. With the default mask, every position is kept. */
export function maskSecrets(text: string, mask: (secret: string) => string = stars): string {
  const maskOption = (assignment: string, start: string, key: string, value: string): string =>
    SECRET_KEY.test(key) ? start + mask(value) : assignment;
  return maskUrls(text.replace(QUOTED_VALUE, maskOption).replace(BARE_VALUE, maskOption), mask);
}

function maskUrls(text: string, mask: (secret: string) => string): string {
  const hide = (_: string, start: string, secret: string): string => start + mask(secret);
  return text.replace(URL_PASSWORD, hide).replace(URL_PARAMETER, hide);
}
