// The types that the page's JSDoc comments name. scripts/check-page writes the two files that are imported here.

import type { components, paths } from "../build/page/api.js";
import type { Tags } from "../build/page/tags.js";

type Schemas = components["schemas"];

/** The server's operations that the page reads JSON from, by the paths that the page writes. */
interface Operations {
  align: paths["/align"]["post"];
  count: paths["/count"]["post"];
  columns: paths["/columns"]["post"];
  evaluate: paths["/evaluate"]["post"];
  predict: paths["/predict"]["post"];
  loss: paths["/loss"]["get"];
  models: paths["/models"]["get"];
  [path: `models/${string}/live`]: paths["/models/{name}/live"]["get"];
  [path: `models/${string}/versions`]: paths["/models/{name}/versions"]["get"];
  [path: VersionPath]: paths["/models/{name}/versions/{version}"]["get"];
  [path: `${VersionPath}/map`]: paths["/models/{name}/versions/{version}/map"]["get"];
}

declare global {
  // What the server sends

  type AlignedWing = Schemas["AlignedWing"];
  type Alignment = Schemas["Alignment"];
  type Answer = Schemas["Answer"];
  type Assessment = Schemas["Assessment"];
  type Axis = Schemas["Axis"];
  type Category = Schemas["Category"];
  type ClassCount = Schemas["ClassCount"];
  type Count = Schemas["Count"];
  type Column = Schemas["Column"];
  type DecisionMap = Schemas["DecisionMap"];
  type Evaluation = Schemas["Evaluation"];
  type Feature = Schemas["Feature"];
  type Finding = Schemas["Finding"];
  type Group = Schemas["Group"];
  type Iterate = Schemas["Iterate"];
  type ModelEntry = Schemas["ModelEntry"];
  type Problem = Schemas["Problem"];
  type Review = Schemas["Review"];
  type Row = Schemas["Row"];
  type Suspect = Schemas["Suspect"];
  type Table = Schemas["Columns"];
  type Version = Schemas["Version"];
  type VersionEntry = Schemas["VersionEntry"];
  type Limits = { type?: string; minimum?: number; maximum?: number; maxLength?: number };
  type Parameter = { name: string; schema: Limits & { anyOf?: Limits[] } };
  type Progress = { stage: string; fraction: number };

  // Calling it

  type Method = "GET" | "POST" | "PUT" | "DELETE";
  type VersionPath = `models/${string}/versions/${number}`;
  type JsonPath = keyof Operations;
  type Reply<Path extends JsonPath> = Operations[Path]["responses"][200]["content"]["application/json"];
  type Options = Record<string, string | number | boolean | null | File | (string | number)[]>;
  type Call = { options?: Options; file?: File; json?: object; accept?: string; signal?: AbortSignal };

  // The state

  type Cell = { x: number; y: number };
  type Dot = Cell & { index: number };
  type Mark = { shade: number; colour: string; symbol: string; glyph: string };
  type OrderedMap = DecisionMap & { order: number[] };
  type MarkedMap = OrderedMap & { marks: Mark[] };
  type Model = ModelEntry & { versions: VersionEntry[]; pinned: VersionEntry[]; everLive: number[]; hasOlder: boolean };
  type MixUp = { from: number; to: number; count: number };
  type Point = [x: number, y: number];
  type Named = Answer & { notes: string[]; values: (number | null)[]; alignment: Alignment | null };
  type Slot = { file: File; options: Options; sheets: string[] };
  type Failure = { error: Error & Partial<import("../app/api/page/api.js").Refusal>; retry: () => void };
  type Task =
    | "page"
    | "map"
    | "specimen"
    | "count"
    | "corrections"
    | "export"
    | "specimens"
    | "versions"
    | "promotion"
    | "training"
    | SlotName;
  type SlotName = "batch" | "draft" | "trial";

  interface VersionState {
    version: Version | null;
    history: Iterate[];
    parent: Version | null;
    axes: number[] | null;
    map: MarkedMap | null;
    marks: Mark[] | null;
    picked: number | null;
    search: string;
    typed: string[];
    tapped: "dot" | "region" | null;
    knownSource: boolean;
    answer: Named | null;
    batch: Slot | null;
    batchResult: {
      blob: Blob;
      rows: number;
      unanswered: number;
      unfamiliar: number;
      fromNewSource: number | null;
      notes: string[];
      shift: string | null;
      groupings: string[];
      alignment: Alignment | null;
    } | null;
    wingAt: number;
    by: string;
    count: Count | null;
    corrections: Map<number, string>;
    trial: Slot | null;
    rivals: (number | null)[];
    verdict: Assessment | null;
  }

  interface DraftState {
    draft: Slot | null;
    table: Table | null;
    roles: string[];
    chosenRoles: Map<string, string>;
    template: Version | null;
    source: string | null;
    name: string;
    intent: string | null;
    base: number | null;
    fitOptions: Options;
    review: { found: Review; file: File; options: Options } | null;
    cancelled: boolean;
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

  type TableColumn<T> = { title: string; kind?: "number" | "name" | "wide" | "act"; of(item: T): Content };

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

  /** Plotly adds these when it draws, and takes them away when it purges. */
  interface Plot extends HTMLElement {
    data?: object[];
    layout?: object;
  }

  const Plotly: {
    react(target: HTMLElement, traces: object[], layout: object, config: object): Promise<unknown>;
    toImage(figure: object, settings: object): Promise<string>;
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
