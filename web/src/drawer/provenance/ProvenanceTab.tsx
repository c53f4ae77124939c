import type { ReactNode } from "react";
import { useParam } from "../../route";
import { Lineage } from "./Lineage";
import { Search } from "./Search";

export default function ProvenanceTab(): ReactNode {
  const uuid = useParam("drawer.lineage");
  return uuid ? <Lineage key={uuid} uuid={uuid} /> : <Search />;
}
