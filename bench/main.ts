import { Command } from "commander";
import { addElasticity } from "./experiments/elasticity.js";
import { addRecovery } from "./experiments/recovery.js";
import { addSlotSharing } from "./experiments/slot-sharing.js";
import { addGrowth } from "./growth/growth.js";
import { addNexmark } from "./nexmark/nexmark.js";
import { addSoak } from "./soak/soak.js";
import { addScheduling } from "./scheduling/scheduling.js";
import { addStartup } from "./startup.js";
import { addCheckpoints } from "./streams/checkpoints.js";
import { addKafkaLatency } from "./streams/kafka-latency.js";
import { addKafkaWindow } from "./streams/kafka-window.js";
import { addTpch } from "./tpch.js";
import { addTpchMemory } from "./tpch-memory.js";

const program = new Command("npm run bench --");

addTpch(program);
addTpchMemory(program);
addStartup(program);
addGrowth(program);
addNexmark(program);
addKafkaWindow(program);
addKafkaLatency(program);
addCheckpoints(program);
addRecovery(program);
addElasticity(program);
addSlotSharing(program);
addScheduling(program);
addSoak(program);

await program.parseAsync();
