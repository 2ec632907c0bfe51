"""The summaries that the subcommands return: those of summary.json, with their types.

A field is there only where it applies, and a name ends in its unit. Atoms are counted from 1.
Each subcommand has a class of its own name here, so path-opt returns PathOptSummary.
"""

from typing import Any, TypedDict


class Environment(TypedDict, total=False):
    """The machine."""

    device: str
    cpu: str
    n_cpus: int
    ram_gb: float
    gpu_name: str
    gpu_vram_gb: float
    cuda_version: str


class Summary(TypedDict, total=False):
    """What every subcommand returns."""

    schema_version: str
    command: str
    mlmm_version: str
    status: str
    hint: str
    warnings: list[str]
    elapsed_seconds: float
    environment: Environment
    files: dict[str, Any]
    run_id: str


class Merged(TypedDict, total=False):
    """What the tasks of a job array spent."""

    n_tasks: int
    n_gradient_calls: int


class Reference(TypedDict, total=False):
    method: str
    citation: str
    doi: str


class CalculationSummary(Summary, total=False):
    """What every calculation adds: its model, and what it spent."""

    resumed: bool
    earlier_run: str
    input_file: str
    n_atoms: int
    n_freeze_atoms: int
    n_link_atoms: int
    qm_region: str
    level: str
    embedding: str | None
    model_hash: str
    charge: int | None
    spin: int | None
    backend: str | None
    mlip_model: str | None
    mlip_package: str | None
    mlip_precision: str
    mm_backend: str | None
    link_atom_method: str
    use_cmap: bool
    n_embedding_charges: int
    embedding_set: str
    homo_lumo_gap_ev: float | None
    n_gradient_calls: int
    n_hessian_gradient_calls: int
    model_seconds: float
    worker_seconds: float
    share: str
    merged: Merged
    methods: str
    references: list[Reference]


class Layers(TypedDict, total=False):
    """Numbers of atoms."""

    ml: int
    movable: int
    frozen: int


class Contact(TypedDict, total=False):
    atoms: list[str]
    indices: list[int]
    distance_angstrom: float


class Chain(TypedDict, total=False):
    chain: str
    first: str
    last: str
    n_residues: int
    gaps: list[list[str]]


class Ligand(TypedDict, total=False):
    name: str
    chain: str
    number: int
    selection: str
    formula: str
    n_atoms: int
    atoms: dict[str, int]
    bonds: str
    covalent_links: list[Contact]


class Metal(TypedDict, total=False):
    element: str
    index: int
    selection: str
    ligands: list[Contact]


class InspectSummary(Summary, total=False):
    n_atoms: int
    n_waters: int
    n_chains: int
    n_ligands: int
    n_metals: int
    n_contacts: int
    has_hydrogens: bool
    has_alternate_locations: bool
    chains: list[Chain]
    ligands: list[Ligand]
    metals: list[Metal]
    contacts: list[Contact]
    measurements: list[dict[str, Any]]


class FixAltlocSummary(Summary, total=False):
    n_files: int
    n_altloc_residues: int
    n_atoms_removed: int
    output_files: list[str]


class AddElemInfoSummary(Summary, total=False):
    n_atoms: int
    n_assigned: int
    n_unassigned: int
    elements: dict[str, int]
    output_pdb: str


class Protonation(TypedDict, total=False):
    residue: str
    state: str
    pka: float | None
    reason: str
    near_site: bool
    hydrogen_bonds: list[str]


class MmParmSummary(Summary, total=False):
    parm7: str
    rst7: str
    pdb: str
    ff_set: str
    n_atoms: int
    n_residues: int
    n_disulfides: int
    total_charge: float
    input_matches: bool
    protonation: list[Protonation]
    flipped: list[str]
    ligands: list[dict[str, Any]]
    metals: list[dict[str, Any]]
    output_files: list[str]


class DropletSummary(Summary, total=False):
    output_pdb: str
    parm7: str
    water_model: str
    layers: Layers
    n_atoms: int
    n_waters: int
    n_waters_added: int
    n_ions_added: int
    qm_charge: int
    ion: str | None
    net_charge: float
    radius_angstrom: float
    center_angstrom: list[float]


class ExtractSummary(Summary, total=False):
    center: str
    radius: float
    residues: list[str]
    n_atoms_raw: int
    n_atoms_extracted: int
    n_link_hydrogens: int
    total_charge: float
    protein_charge: float
    ligand_total_charge: float
    ion_total_charge: float
    ion_charges: list[Any]
    unknown_residue_charges: dict[str, float]
    ligand_charge_input: str | None
    exclude_backbone: bool
    include_h2o: bool
    input_files: list[str]
    output_files: list[str]


class DefineLayerSummary(Summary, total=False):
    n_atoms: int
    layers: Layers
    qm_region: str
    output_pdb: str


class CheckSummary(CalculationSummary, total=False):
    atom_order_matches: bool
    parity_fits: bool
    layers: Layers
    ml_atoms: list[str]
    n_electrons: int
    n_residues_without_hydrogens: int
    topology_charge: float
    cut_bonds: list[dict[str, Any]]
    clashes: list[Any]
    faults: list[str]
    cost: dict[str, float | None]


class OniomExportSummary(Summary, total=False):
    n_atoms: int
    charge: int
    spin: int
    total_charge: int
    layers: Layers
    mode: str
    output_file: str
    orcaff: str
    n_link_atoms: int
    embedding: str


class OniomImportSummary(Summary, total=False):
    n_link_atoms: int
    n_atoms: int
    charge: int
    spin: int
    layers: Layers
    mode: str
    output_files: list[str]


class EnergyTerms(TypedDict, total=False):
    """In hartree. The energy is real_mm - model_mm + model_high."""

    real_mm: float
    model_mm: float
    model_high: float


class Populations(TypedDict, total=False):
    """For the QM atoms, and then the link atoms."""

    mulliken: list[float] | None
    lowdin: list[float] | None
    iao: list[float] | None


class BondOrder(TypedDict, total=False):
    atoms: list[int]
    order: float


class SpSummary(CalculationSummary, total=False):
    energy_au: float
    energy_terms: EnergyTerms
    forces_path: str
    hessian_path: str | None
    real_parm7: str | None
    n_hessian_atoms: int
    charges: Populations
    spin_densities: Populations
    bond_orders: list[BondOrder]


class SearchSummary(CalculationSummary, total=False):
    """A minimisation, or a search for a transition state."""

    energy_hartree: float
    opt_mode: str
    coord_type: str
    thresh: str
    stop_reason: str
    microiter: bool
    n_opt_cycles: int
    n_microiterations: int
    max_cycles: int
    final_max_force: float
    final_rms_force: float
    final_max_step: float
    final_rms_step: float
    convergence_thresholds: dict[str, float] | None
    n_imaginary_modes: int | None
    imaginary_frequencies_cm: list[float] | None


class OptSummary(SearchSummary, total=False):
    restraint_energy_hartree: float
    restraints: list[dict[str, Any]]


class TsoptSummary(SearchSummary, total=False):
    optimization_status: str
    optimizer: str


class BondChanges(TypedDict, total=False):
    formed: list[str]
    broken: list[str]
    changed: bool
    summary: str


class IrcSummary(CalculationSummary, total=False):
    energy_ts_hartree: float
    energy_first_hartree: float
    energy_last_hartree: float
    step_length: float
    bond_changes: BondChanges
    max_cycles: int
    n_frames_total: int
    n_frames_forward: int
    n_frames_backward: int
    forward_converged: bool | None
    backward_converged: bool | None
    forward_status: str
    backward_status: str
    forward_stop_reason: str
    backward_stop_reason: str


class Thermochemistry(TypedDict, total=False):
    """`ha` is hartree."""

    temperature_K: float
    pressure_atm: float
    symmetry_number: int | None
    num_imag_freq: int
    electronic_energy_ha: float
    zpe_ha: float
    thermal_correction_energy_ha: float
    thermal_correction_enthalpy_ha: float
    thermal_correction_free_energy_ha: float
    sum_EE_and_ZPE_ha: float
    sum_EE_and_thermal_energy_ha: float
    sum_EE_and_thermal_enthalpy_ha: float
    sum_EE_and_thermal_free_energy_ha: float
    E_thermal_cal_per_mol: float
    Cv_cal_per_mol_K: float
    S_cal_per_mol_K: float


class FreqSummary(CalculationSummary, total=False):
    energy_hartree: float
    max_force: float
    n_hessian_atoms: int
    n_modes: int
    n_imaginary: int
    frequencies_cm: list[float]
    imaginary_frequencies_cm: list[float]
    thermochemistry: Thermochemistry


class PathOptSummary(CalculationSummary, total=False):
    barrier_kcal: float
    delta_kcal: float
    converged: bool
    climbed: bool
    mep_mode: str
    n_cycles: int
    n_images: int
    hei_index: int
    image_energies_hartree: list[float]
    reactant_energy_hartree: float
    product_energy_hartree: float
    hei_energy_hartree: float
    bond_changes: BondChanges


class Segment(TypedDict, total=False):
    """One step of a path."""

    index: int
    n_images: int
    tag: str
    kind: str
    bond_changes: str
    converged: bool
    barrier_kcal: float | None
    delta_kcal: float | None


class Diagram(TypedDict, total=False):
    name: str
    ylabel: str
    converged: bool
    image: str
    labels: list[str]
    energies_kcal: list[float]
    energies_au: list[float]


class PathSearchSummary(CalculationSummary, total=False):
    out_dir: str
    pipeline_mode: str
    segments: list[Segment]
    n_segments: int
    n_images: int
    energy_diagrams: list[Diagram]


class StepEnergies(TypedDict, total=False):
    """The reactant, the transition state and the product of one step, by one measure."""

    barrier_kcal: float
    reverse_barrier_kcal: float
    delta_kcal: float
    activation_enthalpy_kcal: float
    activation_entropy_cal_per_mol_k: float
    labels: list[str]
    energies_kcal: list[float]
    energies_au: list[float]
    diagram: str
    structures: dict[str, str]


class ReactingDistance(TypedDict, total=False):
    atoms: list[int]
    label: str
    change: str
    angstrom: dict[str, float]


class RefinedStep(StepEnergies, total=False):
    level: str
    n_gradient_calls: int
    states: dict[str, dict[str, Any]]
    imaginary_frequencies_cm: list[float]
    reacting_distances: list[ReactingDistance]
    irc_plot: str
    irc_traj: str
    irc_uncertainty_kcal: float


class PostSegment(TypedDict, total=False):
    """One step, after its transition state has been optimised."""

    index: int
    tag: str
    kind: str
    bond_changes: str
    optimizer: str
    post_dir: str
    mep_barrier_kcal: float | None
    mep_delta_kcal: float | None
    mlip: StepEnergies
    gibbs_mlip: StepEnergies
    dft: StepEnergies
    gibbs_dft_mlip: StepEnergies
    refined: RefinedStep
    gibbs_refined: StepEnergies
    reacting_distances: list[ReactingDistance]
    irc_plot: str
    irc_traj: str
    irc_bond_changes: str
    ts_imag: dict[str, Any]
    basin: dict[str, Any]
    environment_drift: dict[str, Any]


class RateLimitingStep(TypedDict, total=False):
    segment: int
    barrier_kcal: float
    method: str
    level: str


class Check(TypedDict, total=False):
    name: str
    passed: bool
    detail: str


class UpperLevel(TypedDict, total=False):
    """What a refinement spent."""

    level: str
    model_hash: str
    training_dir: str
    package: str | None
    n_gradient_calls: int
    n_training_points: int
    n_reused_points: int
    seconds: float


class Ensemble(TypedDict, total=False):
    """The barriers of --conformers."""

    barriers_kcal: list[float]
    mean_kcal: float
    standard_error_kcal: float
    standard_deviation_kcal: float
    exponential_average_kcal: float
    exponential_average_error_kcal: float
    mean_delta_kcal: float
    effective_conformers: float
    temperature_k: float
    n_conformers: int
    n_failed: int
    source: str
    conformers: list[dict[str, Any]]


class Region(TypedDict, total=False):
    """One QM region of --converge-region."""

    n_atoms: int
    charge: int
    barrier_kcal: float
    delta_kcal: float
    model: str
    added: str
    directory: str
    problem: str


class AllSummary(PathSearchSummary, total=False):
    verdict: str | None
    checks: list[Check]
    rate_limiting_step: RateLimitingStep | None
    overall_reaction_energy_kcal: float | None
    post_segments: list[PostSegment]
    n_segments_reactive: int
    ensemble: Ensemble
    region_convergence: list[Region]
    failed_regions: list[Region]
    converged_region: Region | None
    upper_level: UpperLevel
    execution_status: str
    scientific_status_reasons: list[str]
    image: str
    timings: list[dict[str, Any]]
    config: dict[str, Any]
    key_output_files: dict[str, str]


class DftSummary(CalculationSummary, total=False):
    energy_hartree: float
    energy_kcal_per_mol: float
    model_energy_hartree: float
    mlmm_energy: dict[str, float]
    xc_functional: str
    basis_set: str
    engine: str
    grid_level: int
    n_basis_functions: int
    conv_tol: float
    spin_squared: float
    converged: bool
    used_gpu: bool
    used_lowmem: bool
    ecp_elements: list[str]
    charges: Populations
    spin_densities: Populations


class ScanStage(TypedDict, total=False):
    index: int
    n_steps: int
    converged: bool
    unconverged_steps: list[int]
    energies_hartree: list[float]
    initial_energy_hartree: float
    final_energy_hartree: float
    bond_changes: BondChanges
    variables: list[dict[str, Any]]
    pairs_1based: list[list[int]]
    initial_distances_angstrom: list[float | None]
    target_distances_angstrom: list[float | None]
    final_distances_angstrom: list[float | None]


class ScanSummary(CalculationSummary, total=False):
    stages: list[ScanStage]
    n_stages: int
    n_unconverged: int
    highest_frame: int
    highest_energy_hartree: float
    highest_above_start_kcal: float
    max_step_size_angstrom: float
    thresh: str


class Scan2dSummary(CalculationSummary, total=False):
    min_energy_hartree: float
    max_step_size_angstrom: float
    min_values: list[float]
    min_distances_angstrom: list[float | None]
    n_grid_points: int
    n_unconverged: int
    thresh: str
    pair1: dict[str, Any]
    pair2: dict[str, Any]


class Scan3dSummary(Scan2dSummary, total=False):
    pair3: dict[str, Any]


class MdSummary(CalculationSummary, total=False):
    trajectory: str
    ensemble: str
    time_ps: float
    temperature_k: float
    mean_temperature_k: float | None
    energy_drift_kcal_per_ps: float | None
    wall_radius_angstrom: float | None
    time_steps_fs: list[float]
    n_frames: int
    seed: int
    n_constraints: int
    n_degrees_of_freedom: int
    reaction: str | None


class ProfilePoint(TypedDict, total=False):
    coordinate: float
    free_energy_kcal: float
    error_kcal: float


class RefinedProfile(TypedDict, total=False):
    level: str
    barrier_kcal: float
    delta_kcal: float
    n_gradient_calls: int
    test: dict[str, Any]


class PmfReplica(TypedDict, total=False):
    barrier_kcal: float | None
    delta_kcal: float | None


class PmfSummary(CalculationSummary, total=False):
    verdict: str
    checks: list[Check]
    barrier_kcal: float
    barrier_error_kcal: float
    delta_kcal: float
    delta_error_kcal: float
    rate_constant_per_s: float
    temperature_k: float
    time_ps: float
    barrier_level: str
    profile: list[ProfilePoint]
    coordinate: dict[str, Any]
    n_windows: int
    replicas: list[PmfReplica]
    seed: int
    refined: RefinedProfile
    upper_level: UpperLevel
    out_dir: str
    image: str


class Residue(TypedDict, total=False):
    """`number` is a text where the file's is not a decimal number."""

    name: str
    number: int | str
    chain: str
    insertion: str
    delta_barrier_kcal: float | None
    delta_reaction_kcal: float | None
    error_kcal: float
    standard_deviation_kcal: float
    backbone_delta_barrier_kcal: float
    self_consistent: bool
    in_qm_region: bool


class BondField(TypedDict, total=False):
    """At the reactant, the transition state and the product."""

    bond: str
    atoms: str
    change: str
    field_mv_per_cm: list[float]
    standard_deviation_mv_per_cm: list[float]


class ResiduesSummary(CalculationSummary, total=False):
    verdict: str
    checks: list[Check]
    residues: list[Residue]
    electric_field: list[BondField]
    water_direct_kcal: float
    n_conformers: int
    out_dir: str
    image: str


class VariantConformer(TypedDict, total=False):
    number: int
    barrier_kcal: float | None
    delta_kcal: float | None
    directory: str
    problem: str
    n_waters_removed: int
    n_waters_added: int
    n_ions_added: int
    n_rotamers_changed: int


class Variant(TypedDict, total=False):
    name: str
    status: str
    verdict: str
    effect: str | None
    delta_barrier_kcal: float | None
    error_kcal: float | None
    delta_reaction_kcal: float | None
    reaction_error_kcal: float | None
    n_pairs: int
    charge_change: int
    conformers: list[VariantConformer]


class WildType(TypedDict, total=False):
    barrier_kcal: float | None
    conformers: list[VariantConformer]


class ScreenSummary(CalculationSummary, total=False):
    verdict: str
    checks: list[Check]
    variants: list[Variant]
    wild_type: WildType
    n_conformers: int
    force_field: str
    out_dir: str
    image: str


class Extremum(TypedDict, total=False):
    frame: int
    value: float


class Trj2figSummary(Summary, total=False):
    n_frames: int
    reference_frame: int | None
    unit: str
    image: str
    highest: Extremum
    lowest: Extremum


class EnergyDiagramSummary(Summary, total=False):
    n_points: int
    image: str


class Comparison(TypedDict, total=False):
    structure_a: str
    structure_b: str
    bonds_formed: int
    bonds_broken: int
    formed: list[str]
    broken: list[str]


class BondSummarySummary(Summary, total=False):
    comparisons: list[Comparison]
