import { PYTHON_SITES } from "./python-sites";
import { httpTable, PYTHON_RUNTIME_FAULTS } from "./table";

httpTable(PYTHON_SITES, PYTHON_RUNTIME_FAULTS);
