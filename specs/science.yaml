services:
  pubmed:
    base_url: https://eutils.ncbi.nlm.nih.gov/entrez/eutils
    auth: {api_key: {env: NCBI_API_KEY, query: api_key}, optional: true}
    limits: {per_second: 1}
  open_targets:
    base_url: https://api.platform.opentargets.org/api/v4
  brave:
    base_url: https://api.search.brave.com/res/v1
    auth: {api_key: {env: BRAVE_API_KEY, header: X-Subscription-Token}}

tables:
  atomic_masses: {H: 1.008, C: 12.011, N: 14.007, O: 15.999, Na: 22.990, P: 30.974, S: 32.06, Cl: 35.45, K: 39.098, Ca: 40.078}

tools:
  pubmed_search:
    description: Search PubMed for biomedical papers, with their titles and abstracts.
    use_when: the user wants published evidence on a disease, drug or gene
    avoid_when: the topic is not biomedical
    questions:
      - Find recent papers on TP53 in liver cancer.
    args:
      term: {type: string, description: "A PubMed query, such as `TP53 AND hepatocellular`."}
      count: {type: integer, minimum: 1, maximum: 10, default: 5, description: Number of papers.}
    steps:
      - request:
          service: pubmed
          get: /esearch.fcgi
          query: {db: pubmed, retmode: json, term: "{term}", retmax: "{count}"}
        as: found
      - if: not found.esearchresult.idlist
        result: No papers match "{term}".
      - request:
          service: pubmed
          get: /efetch.fcgi
          query: {db: pubmed, id: "{join(found.esearchresult.idlist, ',')}"}
          reply: {format: xml}
        as: fetched
    result:
      header: "Papers that match: {found.esearchresult.count}. The best:"
      each: pluck(fetched.PubmedArticleSet.PubmedArticle, 'MedlineCitation')
      line:
        - "PMID {item.PMID}: {item.Article.ArticleTitle}"
        - if: item.Article.Abstract
          line: "  {truncate(join(item.Article.Abstract.AbstractText, ' '), 600)}"
    tests:
      - name: reads a single article
        args: {term: TP53}
        replies:
          - json: {esearchresult: {count: "1", idlist: ["101"]}}
          - content_type: text/xml
            text: |
              <PubmedArticleSet><PubmedArticle><MedlineCitation>
                <PMID Version="1">101</PMID>
                <Article>
                  <ArticleTitle>The role of <i>TP53</i> in moss</ArticleTitle>
                  <Abstract><AbstractText Label="AIM">It has none.</AbstractText></Abstract>
                </Article>
              </MedlineCitation></PubmedArticle></PubmedArticleSet>
        result: |
          Papers that match: 1. The best:
          PMID 101: The role of <i>TP53</i> in moss
            It has none.
      - name: stops when nothing matches
        args: {term: zzz}
        replies: [{json: {esearchresult: {count: "0", idlist: []}}}]
        result: No papers match "zzz".

  gene_diseases:
    description: List the diseases most strongly associated with a human gene in Open Targets.
    use_when: the user asks which diseases a gene is linked to
    avoid_when: they want the papers themselves; use pubmed_search
    questions:
      - Which diseases are associated with the gene ENSG00000141510?
    args:
      ensembl_id: {type: string, pattern: '^ENSG[0-9]{11}$', description: "The gene's Ensembl id, such as ENSG00000141510."}
    request:
      service: open_targets
      post: /graphql
      graphql: |
        query($id: String!) {
          target(ensemblId: $id) {
            approvedSymbol
            associatedDiseases(page: {index: 0, size: 5}) { rows { score disease { name } } }
          }
        }
      variables: {id: "{ensembl_id}"}
    result:
      header: "{response.data.target.approvedSymbol} is associated with:"
      each: response.data.target.associatedDiseases.rows
      line: "- {item.disease.name} (score {item.score:.2f} of 1)"
      empty: No diseases are known for {ensembl_id}.
    tests:
      - name: lists diseases with their scores
        args: {ensembl_id: ENSG00000141510}
        replies:
          - json:
              data:
                target:
                  approvedSymbol: TP53
                  associatedDiseases: {rows: [{score: 0.875, disease: {name: Li-Fraumeni syndrome}}]}
        result: |
          TP53 is associated with:
          - Li-Fraumeni syndrome (score 0.88 of 1)

  molar_mass:
    description: Calculate the molar mass of a chemical formula.
    use_when: the user needs a molecular weight, for example to prepare a solution
    avoid_when: only the compound's name is known, and not its formula
    questions:
      - What is the molar mass of Ca(OH)2?
    args:
      formula: {type: string, pattern: '^([A-Z][a-z]?[0-9]*|\(|\)[0-9]*)+$', maxLength: 100, description: "A formula, such as Ca(OH)2."}
    steps:
      - python: steps/chemistry.py:formula_mass
        with: {formula: "{formula}", masses: "{tables.atomic_masses}"}
        as: mass
    result: "{formula}: {mass:.2f} g/mol"
    tests:
      - name: multiplies a bracket
        args: {formula: Ca(OH)2}
        result: "Ca(OH)2: 74.09 g/mol"
      - name: names an unknown element
        args: {formula: Xe}
        error: Cannot read Xe

  # Faraday keeps its own definition of this built-in, and calls this in place of Exa.
  general_web_search:
    overrides: faraday
    description: Search the web.
    use_when: the answer needs current information that no other tool has
    avoid_when: biomedical papers are wanted; use pubmed_search
    lint: {ignore: [faraday-needs-exa]}
    args:
      query: {type: string, description: What to search for.}
    request: {service: brave, get: /web/search, query: {q: "{query}", count: 8}}
    result:
      each: response.web.results
      line: "- [{item.title}]({item.url}): {strip_tags(item.description)}"
    tests:
      - name: gives Markdown links
        args: {query: peat}
        replies:
          - json: {web: {results: [{title: Peat, url: "https://example.com/peat", description: All about <b>peat</b>.}]}}
        result: "- [Peat](https://example.com/peat): All about peat."
