// The body of /api/status. Rates are per second, over the last five seconds. Shares of the time go
// from 0 to 1, and times of day are seconds since 1970.

interface Status {
  time: number;
  state:
    "starting" | "flowing" | "idle" | "stalled" | "stopping" | "finished" | "stopped" | "failed";
  /** What /readyz says. */
  ready: boolean;
  reason: string;
  /** The name of a component. */
  bottleneck: string | null;
  /** Null until the first run begins. */
  job: Job | null;
  /** The newest first, as the dead letters are. */
  errors: LogEntry[];
  dead_letters: DeadLetter[];
  /** One point a second, the oldest first. */
  history: { time: number[] } & { [Name in keyof Figures]: Figures[Name][] };
}

interface Job {
  topology: string;
  /** The one that has answered. */
  worker: number;
  dead_letter_file: string;
  now: Figures;
  totals: Record<"read" | "acked" | "indexed" | "deleted" | "skipped" | "dead_letters", number>;
  /** Each comes after its inputs. */
  components: Component[];
  workers: JobWorker[];
}

interface Figures {
  read: number;
  acked: number;
  failures: number;
  dead_letters: number;
  /** The mean time from read to ack. */
  latency_seconds: number | null;
  /** Of the source that is held up most. */
  back_pressure: number;
}

interface Flow {
  /** Records read, or tuples executed. */
  rate: number;
  /** From read to ack at a spout; from arrival to release at a bolt. */
  latency_seconds: number | null;
  /** A component has the shares of its task with the least time to spare. */
  busy: number;
  full: number;
  back_pressure: number;
  /** A spout's unacked records, or the tuples that a bolt holds. */
  pending: number;
  waiting: { reason: string; seconds: number } | null;
}

interface Component extends Flow {
  name: string;
  kind: "spout" | "bolt";
  /** Where it stores what it gets. */
  target: string | null;
  inputs: { from: string; stream: string }[];
  counters: Record<string, number>;
  gauges: Record<string, number | null>;
  tasks: Task[];
}

interface Task extends Flow {
  index: number;
  worker: number;
  thread: number;
  // Of a spout.
  oldest_pending_seconds?: number;
  checkpoint?: string | null;
  checkpoint_age_seconds?: number | null;
}

interface JobWorker {
  address: string | null;
  tasks: number;
  /** Since its run began. Null while it is not heard from. */
  seconds: number | null;
  links: Link[];
}

interface Link {
  peer: number;
  up: boolean;
  losses: number;
  sent_bytes_per_second: number;
  received_bytes_per_second: number;
}

interface LogEntry {
  time: number;
  worker: number;
  level: "warning" | "error";
  message: string;
  repeats: number;
}

interface DeadLetter {
  time: number;
  worker: number;
  component: string;
  place: string;
  reason: string;
  original: string;
}
