import { useLoad } from "../hooks";
import { Notice, Page, Tabs } from "../kit";
import { AssetTree } from "./AssetTree";
import { EquipmentTypes } from "./EquipmentTypes";
import "./mapping.css";
import { PreviewTab } from "./Preview";
import { Rules } from "./Rules";
import type { Assets } from "./suggestions";
import { TemplateTab } from "./Template";

export function MappingPage() {
  const assets = useLoad<Assets>("/assets");
  const problem = assets.data?.problem;
  return (
    <Page title="Mapping" lead="Say what the values mean: which asset, which property, which unit.">
      {problem && (
        <Notice tone="warn" title="The draft has errors, so assets, matches and previews are those of the running gateway">
          {problem}
        </Notice>
      )}
      <Tabs
        tabs={[
          { id: "assets", title: "Assets", content: <AssetTree load={assets} /> },
          { id: "equipment", title: "Equipment types", content: <EquipmentTypes /> },
          { id: "rules", title: "Rules", content: <Rules /> },
          { id: "preview", title: "Preview", content: <PreviewTab /> },
          { id: "template", title: "Template", content: <TemplateTab /> },
        ]}
      />
    </Page>
  );
}
