/** A location's IRI as people write it: "s3://lake/a b.pdf" or "/data/a b.pdf". */
export const pathOf = (location: string): string => decodeURIComponent(location).replace(/^file:\/\//, "");
