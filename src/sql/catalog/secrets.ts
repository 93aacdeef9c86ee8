export const SECRET_KEY =
  /password|passwd|secret|token|credential|api[-_.]?key|access[-_.]?key|service-key|auth-params|basic-auth|jaas\.config|http-headers|(keystore|private|account)[-_.]?key/i;
const MASK = "******";

/** An option's value as it may be shown: hidden if the key suggests a secret, and without the password of any URL. */
export function maskedValue(key: string, value: string): string {
  if (SECRET_KEY.test(key)) return MASK;
  return value
    .replace(/(:\/\/[^/:@\s]*:)[^/\s]*@/g, `$1${MASK}@`)
    .replace(/([?&;](?:password|pwd|secret|token|sig|signature)=)[^&;\s]*/gi, `$1${MASK}`);
}
