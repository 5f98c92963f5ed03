import { PYTHON_SITES } from "./python-sites";
import { httpTable, RUNTIME_FAULTS } from "./table";

httpTable(PYTHON_SITES, RUNTIME_FAULTS);
