import type * as Sdk from "@aws-sdk/client-s3";
import { JobError, messageOf, SqlError } from "../../common/errors.js";
import type { Pieces } from "../../common/local-files.js";
import type { Settings } from "../../options/option.js";
import { s3 } from "../../options/storage-options.js";

/** Larger files are uploaded in parts of about this size. S3 takes 10,000 of them. */
const PART_BYTES = 16 * 2 ** 20;
const TIMEOUTS = { connectionTimeout: 5000, socketTimeout: 60_000 };

/** An object's entity tag, or `null` for its absence. */
export type Version = string | null;

interface Address {
  readonly Bucket: string;
  readonly Key: string;
}

/** The requests that Weir makes of S3. Errors name the path. */
export class S3Objects {
  private constructor(
    private readonly sdk: typeof Sdk,
    private readonly client: Sdk.S3Client,
  ) {}

  static async connect(settings: Settings): Promise<S3Objects> {
    const sdk = await import("@aws-sdk/client-s3").catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
      throw new SqlError("An s3:// location needs a package beside Weir. Run: npm install @aws-sdk/client-s3");
    });
    return new S3Objects(sdk, new sdk.S3Client(configurationOf(settings)));
  }

  async get(path: string, range?: string): Promise<{ body: AsyncIterable<Uint8Array>; version: string } | null> {
    const command = new this.sdk.GetObjectCommand({ ...addressOf(path), Range: range });
    const answer = await request("read", path, this.client.send(command), (error) => error.name === "NoSuchKey");
    return answer && { body: answer.Body as AsyncIterable<Uint8Array>, version: answer.ETag! };
  }

  async read(path: string): Promise<{ bytes: Buffer; version: string } | null> {
    const object = await this.get(path);
    if (object === null) return null;
    const pieces: Uint8Array[] = [];
    for await (const piece of object.body) pieces.push(piece);
    return { bytes: Buffer.concat(pieces), version: object.version };
  }

  /** Writes only over the `expected` version. Gives the new one, or `null` if the object has another. */
  async swap(path: string, expected: Version, bytes: Uint8Array): Promise<Version> {
    const condition = expected === null ? { IfNoneMatch: "*" } : { IfMatch: expected };
    const command = new this.sdk.PutObjectCommand({ ...addressOf(path), ...condition, Body: bytes });
    const answer = await request("write", path, this.client.send(command), isConflict);
    if (answer !== null) return answer.ETag!;
    // A request whose answer was lost is sent again, and then conflicts with itself.
    const actual = await this.read(path);
    return actual?.bytes.equals(bytes) ? actual.version : null;
  }

  async write(path: string, pieces: Pieces): Promise<void> {
    const parts = partsOf(pieces);
    const first = (await parts.next()).value ?? Buffer.alloc(0);
    if (first.length >= PART_BYTES) return this.writeInParts(path, first, parts);
    await request("write", path, this.client.send(new this.sdk.PutObjectCommand({ ...addressOf(path), Body: first })));
  }

  /** The paths of the objects below a folder, relative to it. With `isShallow`, a subfolder stands for all of its own. */
  async list(folder: string, isShallow: boolean): Promise<string[]> {
    const { Bucket, Key } = addressOf(folder);
    const query = { Bucket, Prefix: Key === "" ? "" : `${Key}/`, Delimiter: isShallow ? "/" : undefined };
    const names: string[] = [];
    let ContinuationToken: string | undefined;
    do {
      const command = new this.sdk.ListObjectsV2Command({ ...query, ContinuationToken });
      const { Contents = [], CommonPrefixes = [], ...page } = await request("list", folder, this.client.send(command));
      const keys = [...Contents.map(({ Key }) => Key!), ...CommonPrefixes.map(({ Prefix }) => Prefix!.slice(0, -1))];
      for (const key of keys) if (key.length > query.Prefix.length) names.push(key.slice(query.Prefix.length));
      ContinuationToken = page.NextContinuationToken;
    } while (ContinuationToken !== undefined);
    return names;
  }

  async delete(path: string): Promise<void> {
    await request("delete", path, this.client.send(new this.sdk.DeleteObjectCommand(addressOf(path))));
  }

  private async writeInParts(path: string, first: Buffer, others: AsyncIterable<Buffer>): Promise<void> {
    const { sdk, client } = this;
    const address = addressOf(path);
    const { UploadId } = await request("write", path, client.send(new sdk.CreateMultipartUploadCommand(address)));
    const upload = { ...address, UploadId };
    const Parts: Sdk.CompletedPart[] = [];
    const add = async (Body: Buffer): Promise<void> => {
      const PartNumber = Parts.length + 1;
      const command = new sdk.UploadPartCommand({ ...upload, PartNumber, Body });
      Parts.push({ PartNumber, ETag: (await request("write", path, client.send(command))).ETag });
    };
    try {
      await add(first);
      for await (const part of others) await add(part);
      const command = new sdk.CompleteMultipartUploadCommand({ ...upload, MultipartUpload: { Parts } });
      await request("write", path, client.send(command));
    } catch (error) {
      await client.send(new sdk.AbortMultipartUploadCommand(upload)).catch(() => undefined);
      throw error;
    }
  }
}

function configurationOf(settings: Settings): Sdk.S3ClientConfig {
  const [accessKeyId, secretAccessKey] = [s3.accessKey.read(settings), s3.secretKey.read(settings)];
  if ((accessKeyId === undefined) !== (secretAccessKey === undefined)) {
    throw new SqlError(`Options '${s3.accessKey.key}' and '${s3.secretKey.key}' need each other.`);
  }
  const endpoint = s3.endpoint.read(settings);
  return {
    endpoint: endpoint === undefined || endpoint.includes("://") ? endpoint : `https://${endpoint}`,
    region: s3.region.read(settings) ?? process.env.AWS_REGION ?? "us-east-1",
    followRegionRedirects: true,
    forcePathStyle: s3.pathStyle.read(settings),
    credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey } : undefined,
    maxAttempts: s3.maxRetries.read(settings) + 1,
    requestHandler: TIMEOUTS,
    // Weir's files carry checksums of their own, and not every server knows the newer ones of S3.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
  };
}

function addressOf(path: string): Address {
  const [Bucket, ...names] = path.slice("s3://".length).split("/");
  return { Bucket, Key: names.join("/") };
}

function isConflict({ name }: Error): boolean {
  return ["PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey"].includes(name);
}

function request<T>(verb: string, path: string, answer: Promise<T>): Promise<T>;
function request<T>(verb: string, path: string, answer: Promise<T>, isNo: (error: Error) => boolean): Promise<T | null>;
function request<T>(
  verb: string,
  path: string,
  answer: Promise<T>,
  isNo?: (error: Error) => boolean,
): Promise<T | null> {
  return answer.catch((error: Error) => {
    if (isNo?.(error)) return null;
    throw new JobError(`Cannot ${verb} ${path}: ${messageOf(error) || error.name}`, { cause: error });
  });
}

async function* partsOf(pieces: Pieces): AsyncGenerator<Buffer, undefined> {
  let gathered: Uint8Array[] = [];
  let length = 0;
  for await (const piece of pieces) {
    gathered.push(piece);
    length += piece.length;
    if (length < PART_BYTES) continue;
    yield Buffer.concat(gathered);
    [gathered, length] = [[], 0];
  }
  if (length > 0) yield Buffer.concat(gathered);
}
