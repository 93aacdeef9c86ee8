import type { Socket } from "node:net";
import { assert, required } from "../../../common/assert.js";
import { messageOf } from "../../../common/errors.js";
import { asClause } from "../../../common/sentences.js";
import { type Extent, readExtents, UnreadableResultError } from "../../exchange/result-file.js";
import type { ResultAnswer } from "../../tasks/protocol.js";
import { Connection, type Pulse } from "./connection.js";
import { MAX_FRAME_BYTES } from "./wire.js";

interface Question {
  readonly id: number;
  readonly path: string;
  readonly extents: readonly Extent[];
}

interface Reply {
  readonly id: number;
  readonly answer: ResultAnswer;
}

const MAX_QUESTION_BYTES = 2 ** 20;

/** Answers another task manager's reads. Nothing is sent unasked, so a slow reader costs no memory here. */
export function serveResults(
  socket: Socket,
  pulse: Pulse,
  isResult: (path: string) => boolean,
  closed: () => void,
): Connection<Reply> {
  const answerTo = ({ path, extents }: Question): ResultAnswer => {
    assert(extents.reduce((bytes, { length }) => bytes + length, 0) < MAX_FRAME_BYTES, "a read fits in a message");
    try {
      return isResult(path) ? readExtents(path, extents) : "is missing";
    } catch (error) {
      if (error instanceof UnreadableResultError) return error.problem;
      throw error;
    }
  };
  const message = (question: unknown): void =>
    connection.send({ id: (question as Question).id, answer: answerTo(question as Question) });
  const connection = new Connection<Reply>(socket, pulse, { message, closed }, { receivedBytes: MAX_QUESTION_BYTES });
  return connection;
}

/** All of this task manager's reads from one other, over one connection. */
export class ResultClient {
  private readonly waiting = new Map<number, (answer: ResultAnswer) => void>();
  private readonly connection: Promise<Connection<Question> | void>;
  private nextId = 0;
  private isClosed = false;

  constructor(
    private readonly name: string,
    dialled: Promise<Socket>,
    pulse: Pulse,
    private readonly forget: () => void,
  ) {
    const message = (reply: unknown): void => {
      const { id, answer } = reply as Reply;
      required(this.waiting, id)(answer);
      this.waiting.delete(id);
    };
    this.connection = dialled.then(
      (socket) => new Connection(socket, pulse, { message, closed: (reason) => this.close(reason) }),
      (error) => this.close(asClause(messageOf(error))),
    );
  }

  read(path: string, extents: readonly Extent[]): Promise<ResultAnswer> {
    const id = this.nextId++;
    void this.connection.then((connection) => connection?.send({ id, path, extents }));
    return new Promise((resolve) => this.waiting.set(id, resolve));
  }

  close(reason: string): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.forget();
    for (const answer of this.waiting.values()) answer(`cannot be fetched from task manager ${this.name}: ${reason}`);
    void this.connection.then((connection) => connection?.close(reason));
  }
}
