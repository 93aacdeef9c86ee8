// The values that TPC-H columns draw from. Their order decides which row gets which.

export const ADDRESS_ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ,";

export const REGIONS = ["AFRICA", "AMERICA", "ASIA", "EUROPE", "MIDDLE EAST"];

export const NATIONS = [
  "ALGERIA",
  "ARGENTINA",
  "BRAZIL",
  "CANADA",
  "EGYPT",
  "ETHIOPIA",
  "FRANCE",
  "GERMANY",
  "INDIA",
  "INDONESIA",
  "IRAN",
  "IRAQ",
  "JAPAN",
  "JORDAN",
  "KENYA",
  "MOROCCO",
  "MOZAMBIQUE",
  "PERU",
  "CHINA",
  "ROMANIA",
  "SAUDI ARABIA",
  "VIETNAM",
  "RUSSIA",
  "UNITED KINGDOM",
  "UNITED STATES",
];

/** In the order of `NATIONS`. */
export const REGION_OF_NATION = [0, 1, 1, 1, 4, 0, 3, 3, 2, 2, 4, 4, 2, 4, 0, 0, 0, 1, 2, 3, 4, 2, 3, 3, 1];

export const COLORS = `
  almond antique aquamarine azure beige bisque black blanched blue blush brown burlywood burnished chartreuse
  chiffon chocolate coral cornflower cornsilk cream cyan dark deep dim dodger drab firebrick floral forest frosted
  gainsboro ghost goldenrod green grey honeydew hot indian ivory khaki lace lavender lawn lemon light lime linen
  magenta maroon medium metallic midnight mint misty moccasin navajo navy olive orange orchid pale papaya peach peru
  pink plum powder puff purple red rose rosy royal saddle salmon sandy seashell sienna sky slate smoke snow spring
  steel tan thistle tomato turquoise violet wheat white yellow`
  .trim()
  .split(/\s+/);

export const PART_TYPES = combinations(
  ["STANDARD", "SMALL", "MEDIUM", "LARGE", "ECONOMY", "PROMO"],
  combinations(
    ["ANODIZED", "BURNISHED", "PLATED", "POLISHED", "BRUSHED"],
    ["TIN", "NICKEL", "BRASS", "STEEL", "COPPER"],
  ),
);

export const CONTAINERS = combinations(
  ["SM", "LG", "MED", "JUMBO", "WRAP"],
  ["CASE", "BOX", "BAG", "JAR", "PACK", "PKG", "CAN", "DRUM"],
);

export const SEGMENTS = ["AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY"];
export const PRIORITIES = ["1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW"];
export const SHIP_INSTRUCTIONS = ["DELIVER IN PERSON", "COLLECT COD", "TAKE BACK RETURN", "NONE"];
export const SHIP_MODES = ["REG AIR", "AIR", "RAIL", "TRUCK", "MAIL", "FOB", "SHIP"];

function combinations(firsts: readonly string[], seconds: readonly string[]): string[] {
  return firsts.flatMap((first) => seconds.map((second) => `${first} ${second}`));
}
