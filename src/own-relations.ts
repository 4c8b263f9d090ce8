// The console uses this too, so it imports nothing.

/** The properties of qm: that say something of the world. All its others describe files, passages and evidence. */
export const OWN_RELATIONS = ["related", "investsIn", "supplies", "partnerOf", "competitorOf"];
