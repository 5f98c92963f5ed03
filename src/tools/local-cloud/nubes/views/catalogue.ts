import type { Field, OperationSpec, Service } from "../catalogue/types";
import type { PostedValue } from "../state/model";
import type { Store } from "../state/store";
import { escapeText } from "../state/wire";

export function operationRefs(specs: OperationSpec[]): object[] {
  return specs.map(({ id, name }) => ({ svcOperationId: id, operation: name }));
}

export function serviceView({ id, short, title, operations }: Service): object {
  return { svcId: id, svcShort: short, svc: title, operations: operationRefs(operations) };
}

export function specView(store: Store, spec: OperationSpec): object {
  return { svcOperationId: spec.id, operation: spec.name, cfsParams: () => descriptors(store, spec) };
}

/** A value that was not posted shows the form's default, never the instance's own. */
export function descriptors(store: Store, spec: OperationSpec, values: PostedValue[] = []): object[] {
  store.noteShown(spec);
  const describe = (field: Field): object => ({
    dataType: escapeText(field.type),
    isRequired: !field.optional,
    defaultValue: field.default ?? null,
    ...(store.dialect("constraintsShown") && constraints(field)),
  });
  return spec.params.map((param) => {
    const posted = values.findLast((value) => value.param.id === param.id);
    const members = param.members?.map((one) => [one.code, { svcOperationCfsSubparam: one.code, ...describe(one) }]);
    return {
      svcOperationCfsParamId: param.id,
      svcOperationCfsParam: param.code,
      label: `Параметр ${param.id}`,
      ...describe(param),
      paramValue: posted?.text ?? param.default ?? null,
      refSvcId: param.refersTo ?? null,
      instanceOperationCfsParamUid: posted?.uid ?? null,
      dataDescriptor: members ? Object.fromEntries(members) : null,
    };
  });
}

function constraints({ values, placeholder, regex, length, range }: Field): object {
  return {
    valueList: placeholder ? [{}] : values,
    regex,
    minlength: length?.[0],
    maxlength: length?.[1],
    minvalue: range?.[0],
    maxvalue: range?.[1],
  };
}
