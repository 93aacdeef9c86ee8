import { flag, integer, text } from "./kinds.js";
import { type Option, option, unsetOption } from "./option.js";

export const s3 = {
  endpoint: unsetOption("s3.endpoint", text, "The URL of an S3 server other than Amazon's."),
  region: unsetOption("s3.endpoint.region", text, "The bucket's region. By default `AWS_REGION`, or else us-east-1."),
  pathStyle: option("s3.path.style.access", flag, "false", "Names the bucket in the URL's path, and not in its host."),
  accessKey: unsetOption(
    "s3.access-key",
    text,
    "Without it, credentials are found as all of Amazon's tools find them.",
  ),
  secretKey: unsetOption("s3.secret-key", text, "The secret that goes with `s3.access-key`."),
  maxRetries: option("s3.attempts.maximum", integer(0), "5", "How often a request that failed is sent again."),
};

export const STORAGE_OPTIONS: readonly Option<unknown>[] = Object.values(s3);
