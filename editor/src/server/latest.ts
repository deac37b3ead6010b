import {messageOf} from "./api";

export interface Answer<Value> {
  question: string;
  value?: Value;
  error?: string;
}

export type Ask<Value> = (question: string, signal: AbortSignal) => Promise<Value>;

// Were a stale request cancelled at once, nothing would be drawn while a slider moves. So it has this long to end.
const graceMilliseconds = 250;

/** Keeps one request in flight, and then asks only the newest question that came meanwhile. */
export class Latest<Value> {
  private wanted?: string;
  private flight?: {question: string; controller: AbortController; began: number};
  private deadline?: number;

  constructor(
    private readonly ask: Ask<Value>,
    private readonly deliver: (answer: Answer<Value>) => void,
  ) {}

  want(question: string): void {
    this.wanted = question;
    clearTimeout(this.deadline);
    if (!this.flight) {
      void this.fly(question);
    } else if (this.flight.question !== question) {
      const {controller, began} = this.flight;
      this.deadline = setTimeout(() => controller.abort(), began + graceMilliseconds - performance.now());
    }
  }

  stop(): void {
    this.wanted = undefined;
    this.flight?.controller.abort();
  }

  private async fly(question: string): Promise<void> {
    const controller = new AbortController();
    this.flight = {question, controller, began: performance.now()};
    const answer = await this.ask(question, controller.signal).then(
      (value) => ({question, value}),
      (error: unknown) => ({question, error: messageOf(error)}),
    );
    this.flight = undefined;
    const wasCancelled = controller.signal.aborted;
    if (!wasCancelled) this.deliver(answer);
    if (this.wanted !== undefined && (wasCancelled || this.wanted !== question)) void this.fly(this.wanted);
  }
}
