import { NODE_SITES } from "./node-sites";
import { httpTable, RUNTIME_FAULTS } from "./table";

httpTable(NODE_SITES, RUNTIME_FAULTS);
