// The types that the page's JSDoc comments name. scripts/check-page writes the two files that are imported here.

import type { components, paths } from "../build/page/api.js";
import type { Tags } from "../build/page/tags.js";

type Schemas = components["schemas"];

/** The server's operations that the page reads JSON from, by the paths that the page writes. */
interface Operations {
  columns: paths["/columns"]["post"];
  evaluate: paths["/evaluate"]["post"];
  predict: paths["/predict"]["post"];
  loss: paths["/loss"]["get"];
  models: paths["/models"]["get"];
  [path: `models/${string}/versions`]: paths["/models/{name}/versions"]["get"];
  [path: VersionPath]: paths["/models/{name}/versions/{version}"]["get"];
  [path: `${VersionPath}/map`]: paths["/models/{name}/versions/{version}/map"]["get"];
}

declare global {
  // What the server sends

  type Answer = Schemas["Answer"];
  type Assessment = Schemas["Assessment"];
  type Axis = Schemas["Axis"];
  type Category = Schemas["Category"];
  type Column = Schemas["Column"];
  type DecisionMap = Schemas["DecisionMap"];
  type Evaluation = Schemas["Evaluation"];
  type Feature = Schemas["Feature"];
  type Iterate = Schemas["Iterate"];
  type ModelEntry = Schemas["ModelEntry"];
  type Problem = Schemas["Problem"];
  type Review = Schemas["Review"];
  type Suspect = Schemas["Suspect"];
  type Table = Schemas["Columns"];
  type Version = Schemas["Version"];
  type VersionEntry = Schemas["VersionEntry"];
  type Progress = { stage: string; fraction: number };

  // Calling it

  type Method = "GET" | "POST" | "PUT" | "DELETE";
  type VersionPath = `models/${string}/versions/${number}`;
  type JsonPath = keyof Operations;
  type Reply<Path extends JsonPath> = Operations[Path]["responses"][200]["content"]["application/json"];
  type Options = Record<string, string | number | boolean | null | File | (string | number)[]>;
  type Call = { options?: Options; file?: File; json?: object; accept?: string; signal?: AbortSignal };

  // The state

  type Mark = { shade: number; colour: string; symbol: string; glyph: string };
  type MarkedMap = DecisionMap & { order: number[]; marks: Mark[] };
  type Model = ModelEntry & { versions: VersionEntry[]; hasOlder: boolean };
  type Named = Answer & { notes: string[]; values: (number | null)[] };
  type Slot = { file: File; options: Options; sheets: string[] };
  type Failure = { error: Error & Partial<import("../app/api/page/api.js").Refusal>; retry: () => void };
  type Task = "page" | "map" | "specimen" | "suspects" | "versions" | "promotion" | "training" | SlotName;
  type SlotName = "batch" | "draft" | "trial";

  interface VersionState {
    version: Version | null;
    history: Iterate[];
    parent: Version | null;
    axes: number[] | null;
    map: MarkedMap | null;
    picked: number | null;
    search: string;
    allClasses: boolean;
    typed: string[];
    answer: Named | null;
    batch: Slot | null;
    batchResult: {
      blob: Blob;
      name: string;
      rows: number;
      unanswered: number;
      unfamiliar: number;
      notes: string[];
      shift: string | null;
    } | null;
    trial: Slot | null;
    rivals: (number | null)[];
    verdict: Assessment | null;
  }

  interface DraftState {
    draft: Slot | null;
    table: Table | null;
    roles: string[];
    name: string;
    intent: string | null;
    fitOptions: Options;
  }

  interface State extends VersionState, DraftState {
    width: number;
    hasKey: boolean;
    models: ModelEntry[] | null;
    model: Model | null;
    trainingOpen: boolean;
    progress: Progress | null;
    busy: Record<string, boolean>;
    failures: Record<string, Failure | null>;
  }

  type Changes = Partial<State>;

  // The document

  type Tag = keyof HTMLElementTagNameMap;
  type ElementOf<T extends Tag> = HTMLElementTagNameMap[T];
  type Field = HTMLInputElement | HTMLSelectElement;
  type Content = Node | string;
  type Elements = { [Id in keyof Tags]: ElementOf<Tags[Id]> & { parentElement: HTMLElement } };

  interface Control {
    title: string;
    choices?: Record<string, string>;
    tick?: string;
    separator?: string;
    inputMode?: string;
    placeholder?: string;
  }

  interface SlotSettings {
    prompt: string;
    inSight?: string[];
    folded?: string[];
    forget(isNewFile: boolean, file: File): Changes;
    use(slot: Slot, signal: AbortSignal): Promise<Changes>;
  }

  // The little that the page uses of the libraries that it loads as scripts

  type PlotPoint = { curveNumber: number; pointIndex: number; x: number; y: number };

  /** Plotly adds these when it draws, and takes them away when it purges. */
  interface Plot extends HTMLElement {
    on?(event: "plotly_click", listener: (click: { points: PlotPoint[] }) => void): void;
    removeAllListeners?(event: "plotly_click"): void;
  }

  const Plotly: {
    react(target: HTMLElement, traces: object[], layout: object, config: object): Promise<unknown>;
    purge(target: HTMLElement): void;
  };

  type SwaggerChoice = { value?: string; pathMethod: [string, string] };
  type SwaggerAction = (choice: SwaggerChoice) => unknown;

  interface SwaggerSystem {
    oas3Selectors: { requestContentType(path: string, method: string): string | null };
    oas3Actions: { setRequestBodyValue: SwaggerAction };
  }

  function SwaggerUIBundle(settings: object): void;
}
