// The grammar of the comment columns. Order and spelling matter: "whithout" is in the reference data.

/** Runs of alternatives that have the same weight, separated by bars. */
type WeightedRuns = readonly (readonly [weight: number, alternatives: string])[];

/** Repeats each alternative as often as its weight says, so that a uniform pick is a weighted one. */
function weighted(runs: WeightedRuns): string[] {
  return runs.flatMap(([weight, alternatives]) =>
    alternatives.split(/\s+\|\s+/).flatMap((alternative) => Array<string>(weight).fill(alternative)),
  );
}

/** What each symbol can stand for. Whatever is not a symbol is a word, and `~` attaches it to the word before. */
export const GRAMMAR: Readonly<Record<string, readonly string[]>> = {
  SENTENCE: weighted([
    [3, "NOUN_PHRASE VERB_PHRASE END"],
    [3, "NOUN_PHRASE VERB_PHRASE PREPOSITION the NOUN_PHRASE END"],
    [3, "NOUN_PHRASE VERB_PHRASE NOUN_PHRASE END"],
    [1, "NOUN_PHRASE PREPOSITION the NOUN_PHRASE VERB_PHRASE NOUN_PHRASE END"],
    [1, "NOUN_PHRASE PREPOSITION the NOUN_PHRASE VERB_PHRASE PREPOSITION the NOUN_PHRASE END"],
  ]),
  NOUN_PHRASE: weighted([
    [10, "NOUN"],
    [20, "ADJECTIVE NOUN"],
    [10, "ADJECTIVE ~, ADJECTIVE NOUN"],
    [50, "ADVERB ADJECTIVE NOUN"],
  ]),
  VERB_PHRASE: weighted([
    [30, "VERB"],
    [1, "AUXILIARY VERB"],
    [40, "VERB ADVERB"],
    [1, "AUXILIARY VERB ADVERB"],
  ]),
  NOUN: weighted([
    [40, "packages | requests | accounts | deposits"],
    [20, "foxes | ideas | theodolites | pinto beans | instructions"],
    [10, "dependencies | excuses | platelets | asymptotes"],
    [5, "courts | dolphins"],
    [
      1,
      `multipliers | sauternes | warthogs | frets | dinos | attainments | somas | Tiresias | patterns | forges |
       braids | frays | warhorses | dugouts | notornis | epitaphs | pearls | tithes | waters | orbits |
       gifts | sheaves | depths | sentiments | decoys | realms | pains | grouches | escapades |
       hockey players`,
    ],
  ]),
  VERB: weighted([
    [20, "sleep | wake | are | cajole | haggle"],
    [10, "nag | use | boost"],
    [5, "affix | detect | integrate"],
    [
      1,
      `maintain | nod | was | lose | sublate | solve | thrash | promise | engage | hinder | print | x-ray |
       breach | eat | grow | impress | mold | poach | serve | run | dazzle | snooze | doze | unwind |
       kindle | play | hang | believe | doubt`,
    ],
  ]),
  ADJECTIVE: weighted([
    [20, "special | pending | unusual | express"],
    [
      1,
      `furious | sly | careful | blithe | quick | fluffy | slow | quiet | ruthless | thin | close | dogged |
       daring | brave | stealthy | permanent | enticing | idle | busy`,
    ],
    [50, "regular"],
    [40, "final | ironic"],
    [30, "even"],
    [20, "bold"],
    [10, "silent"],
  ]),
  ADVERB: weighted([
    [1, "sometimes | always | never"],
    [50, "furiously | slyly | carefully"],
    [40, "blithely"],
    [30, "quickly"],
    [20, "fluffily"],
    [
      1,
      `slowly | quietly | ruthlessly | thinly | closely | doggedly | daringly | bravely | stealthily |
       permanently | enticingly | idly | busily | regularly | finally | ironically | evenly | boldly |
       silently`,
    ],
  ]),
  AUXILIARY: weighted([
    [
      1,
      `do | may | might | shall | will | would | can | could | should | ought to | must | will have to |
       shall have to | could have to | should have to | must have to | need to | try to`,
    ],
  ]),
  PREPOSITION: weighted([
    [50, "about | above | according to | across | after"],
    [40, "against | along"],
    [30, "alongside of | among"],
    [20, "around"],
    [10, "at"],
    [
      1,
      `atop | before | behind | beneath | beside | besides | between | beyond | by | despite | during | except |
       for | from | in place of | inside | instead of | into | near | of | on | outside | over | past |
       since | through | throughout | to | toward | under | until | up | upon | whithout | with | within`,
    ],
  ]),
  END: weighted([
    [50, "~."],
    [1, "~; | ~: | ~? | ~! | ~--"],
  ]),
};
