"""The headings under which common exports keep each kind of column, the likeliest first."""


def _in_units(words: str, units: str) -> str:
    return " ".join(word + unit.strip("_") for unit in units.split() for word in words.split())


_SPELLINGS = {
    "value": "value result ord_value result_value wert messwert ergebnis wynik 结果",
    # The finest unit comes first, as some files give several.
    "age": _in_units("age age_in", "days day weeks months mos years yrs") + " age alter wiek 年龄",
    "age unit": "age_unit age_units alterseinheit",
    "born": "born dob birth_date date_of_birth birthday geburtsdatum 生日",
    "sampled": "sampled collected sample_date collection_date charttime visit_date measurement_date "
    "date_of_visit date_measured encounter_date measured entnahmedatum date datum",
    "sex": "sex gender geschlecht sexe sexo płeć 性别",
    "id": "subjid subject_id patient_id pat_id child_id mrn patient child subject id",
    "sample": "sample sample_id sample_no sample_number specimen specimen_id accession probe probennummer",
    "test": "analyte analyte_name analyt component component_name component_id_name test test_name "
    "test_description lab_test lab_name assay assay_name investigation lbtest untersuchung analyse badanie "
    "项目 项目名称 检验项目 param parameter keyword itemid test_code lbtestcd loinc loinc_code "
    "measurement_concept_id",
    "unit": "unit units valueuom uom reference_unit result_unit result_units unit_of_measure "
    "units_of_measure labunit lborresu einheit einh unité unidad jednostka 单位",
    "comment": "comment comments remark kommentar bemerkung",
    "x": "x old current present",
    "y": "y new candidate",
    "height": _in_units("height length ht", "cm _ in inches m mm") + " lenhei stature größe groesse",
    "weight": _in_units("weight wt", "kg _ lb lbs g oz") + " gewicht",
    "head": _in_units("head headc head_circumference hc ofc", "cm _ in"),
    "position": "position posture measure_position lorh lying_or_standing measured",
    "measure": "param parameter measure measure_type measurement_type vital",
    "measurement": "measurement value result",
    "from": _in_units(
        "from age_from min_age age_min from_age start age_start start_age", "day days weeks months years _"
    ),
    "to": _in_units(
        "to age_to age_until max_age age_max to_age end age_end end_age", "day days weeks months years _"
    ),
    "lower": "lower lower_limit low min",
    "upper": "upper upper_limit high max",
}
HEADINGS = {role: tuple(spellings.split()) for role, spellings in _SPELLINGS.items()}
