/** The folders of the scratch node of `jaah web --demo`. Its keeper prints them as a line of JSON when it is up. */
export interface DemoPlaces {
  /** Holds the others, and is removed at the end. */
  root: string;
  /** The node's state folder. */
  home: string;
  repository: string;
}
