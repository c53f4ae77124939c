import { useQuery } from "@tanstack/react-query";
import { answer, api, type Schemas } from "./client";

export type ComponentType = Schemas["DocumentedType"];

export const processorTypesQuery = {
  queryKey: ["types", "processors"],
  queryFn: async (): Promise<ComponentType[]> => (await answer(api.GET("/flow/processor-types"))).processorTypes,
  staleTime: Number.POSITIVE_INFINITY,
};

export const useProcessorTypes = (): ComponentType[] | undefined => useQuery(processorTypesQuery).data;
