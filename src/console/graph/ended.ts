// A fact has ended if any statement says so, unless another statement starts it after that end.

/** A graph pattern for the facts that have ended. Each argument is a variable or an IRI in brackets. */
export const endedFacts = (subject: string, property: string, object: string) => {
  const parts = `rdf:subject ${subject} ; rdf:object ${object} ; rdf:predicate ${property}`;
  return `?ending ${parts} ; qm:ended true . FILTER NOT EXISTS {
    ?ending schema:endDate ?end . ?again ${parts} ; schema:startDate ?start .
    FILTER (STR(?start) >= STR(?end) && NOT EXISTS { ?again qm:ended true }) }`;
};
