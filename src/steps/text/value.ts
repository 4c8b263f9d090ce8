import { inputValues } from "../../pipeline/process/watch-inputs.js";

/** What a document says about itself. A field that it does not state is left out. */
export interface DocumentMetadata {
  title?: string;
  creators?: string[];
  description?: string;
  /** Keywords; for e-mail, the subject line. */
  subjects?: string[];
  /** An xsd:dateTime (in UTC, or with no zone if the document gives none), xsd:date, gYearMonth or gYear. */
  created?: string;
  modified?: string;
  /** A BCP 47 tag. */
  language?: string;
  pageCount?: number;
  /** E-mail only: `Name <address>`, or the bare address. */
  sender?: string;
  recipients?: string[];
}

/** A page, a slide, an attachment, or the whole of a document that has no pages. No chunk spans two parts. */
export interface TextPart {
  /** Markdown, or plain text if `plain` is set. */
  text: string;
  /** The page or slide, from 1. In an attachment, the page of that attachment. */
  page?: number;
  /** The page is a slide, so no section runs on into it. */
  slide?: true;
  /** The name of the e-mail attachment that this part comes from. */
  attachment?: string;
  /** The text is not Markdown: a line that starts with "#" is no heading. */
  plain?: true;
}

/** The value of the kind "text". */
export interface TextValue {
  parts: TextPart[];
  metadata: DocumentMetadata;
  /** Some of it is a scan or an image that was not read, because OCR is off. */
  needsOcr?: true;
  /** Attachments that could not be read, each with the code of its failure. */
  unread?: { attachment: string; code: string }[];
}

/** The first input that is a text value, whatever its step is called. */
export function textInput(inputs: Record<string, unknown>): TextValue | undefined {
  return inputValues(inputs).find((value): value is TextValue =>
    Array.isArray((value as Partial<TextValue> | null)?.parts),
  );
}

/** The fields that hold people. */
export const peopleFields = ({ creators = [], sender, recipients = [] }: DocumentMetadata): string[] =>
  sender === undefined ? [...creators, ...recipients] : [...creators, sender, ...recipients];
